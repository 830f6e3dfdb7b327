#include "verifier/prove/argument.hpp"

#include <fmt/format.h>

namespace warpproof::prove {

Argument::Argument(System& subject, Effort how, const Deadline& limit)
    : system(subject), terms(subject.terms), effort(how), wording(subject), theory(terms), deadline(limit) {
  for (const auto& [id, name] : wording.names()) theory.name(named(id, 1), name);
}

// The start, numbered after the transitions, and then every step that leads somewhere.
std::vector<uint32_t> Argument::inductive_steps() const {
  std::vector<uint32_t> steps{uint32_t(system.transitions.size())};
  for (uint32_t step = 0; step < system.transitions.size(); ++step)
    if (!system.transitions[step].fault) steps.push_back(step);
  return steps;
}

const View& Argument::add_view(View candidates) {
  Framed& framed = views_.emplace_back(Framed{std::move(candidates), {}});
  for (const Transition& step : system.transitions) framed.frames.emplace_back(system, framed.view, step);
  framed.frames.emplace_back(system, framed.view, system.start);
  breach_.reset();
  const std::vector<uint32_t> steps = inductive_steps();
  for (size_t index = 0, quiet = 0; quiet < steps.size(); index = (index + 1) % steps.size())
    quiet = weaken(framed, steps[index]) ? 0 : quiet + 1;
  return framed.view;
}

// Returns whether the step broke any fact.
bool Argument::weaken(Framed& framed, uint32_t step) {
  Frame& frame = framed.frames[step];
  std::vector<Fact>& facts = framed.view.facts;
  std::vector<Value> premises{frame.premise(true)}, goals;
  for (const Fact& fact : facts) {
    premises.push_back(frame.before(fact, true));
    goals.push_back(frame.after(fact));
  }
  theory.suppose(premises, effort.roundings);
  for (const size_t count = facts.size();;) {
    Value kept = truth(true);
    for (const Value goal : goals) kept = terms.both(kept, goal);
    if (!theory.possible(terms.invert(kept), deadline)) return facts.size() < count;
    size_t left = 0;
    for (size_t i = 0; i < facts.size(); ++i) {
      if (theory.value(goals[i])) facts[left] = facts[i], goals[left++] = goals[i];
      else if (facts[i].stated != none && !breach_) note_breach(framed, step, facts[i].stated);
    }
    if (left == facts.size()) throw std::logic_error("a counterexample to induction breaks no fact");
    facts.resize(left);
    goals.resize(left);
  }
}

void Argument::note_breach(Framed& framed, uint32_t step, uint32_t invariant) {
  const bool starts = step == system.transitions.size();
  Breach breach{invariant, starts ? none : step};
  std::vector<Value> shown = terms.variables_in(system.invariants[invariant].holds);
  for (const auto& [slot, variable] : system.variables)
    if (slot.kind == Slot::Named) shown.push_back(variable);
  Frame& frame = framed.frames[step];
  for (const Value variable : shown)
    breach.changes.push_back({wording.show(variable),
                              wording.bits(variable, theory.value(frame.value_before(variable))),
                              wording.bits(variable, theory.value(frame.value_after(variable)))});
  breach_ = std::move(breach);
}

std::vector<const View*> Argument::views() const {
  std::vector<const View*> all;
  all.reserve(views_.size());
  for (const Framed& framed : views_) all.push_back(&framed.view);
  return all;
}

std::vector<Argument::Framed*> Argument::all_views() {
  std::vector<Framed*> all;
  all.reserve(views_.size());
  for (Framed& framed : views_) all.push_back(&framed);
  return all;
}

// The views share no cell, so each can give its cells the values that they have in its own order.
std::vector<Value> Argument::known(uint32_t step) {
  std::vector<Value> premises;
  for (Framed& framed : views_) {
    premises.push_back(framed.frames[step].premise(with_observers()));
    for (const Fact& fact : framed.view.facts) premises.push_back(framed.frames[step].before(fact, with_observers()));
  }
  return premises;
}

smt::Roundings Argument::roundings_for(const Obligation& obligation) const {
  return obligation.over_reals ? smt::Roundings::Arbitrary : effort.roundings;
}

bool Argument::holds(const Obligation& obligation) {
  const Value denial = terms.both(obligation.premise, terms.invert(obligation.goal));
  if (denial.is(0)) return true;
  theory.suppose(known(obligation.step), roundings_for(obligation));
  return !theory.possible(denial, deadline);
}

void Argument::record(Obligation obligation) {
  if (!obligation.goal.is(1) && !obligation.premise.is(0)) obligations_.push_back(std::move(obligation));
}

bool Argument::establish(Obligation obligation) {
  if (!holds(obligation)) return false;
  record(std::move(obligation));
  return true;
}

std::vector<Value> Argument::needed_premises(const std::vector<Framed*>& views, uint32_t step, bool with_observers) {
  std::vector<Value> premises;
  for (Framed* framed : views) {
    premises.push_back(framed->frames[step].premise(with_observers));
    for (const Fact& fact : framed->view.facts)
      if (fact.needed) premises.push_back(framed->frames[step].before(fact, with_observers));
  }
  return premises;
}

// Returns whether refuting `denial` took a fact that was not needed before.
bool Argument::need(const std::vector<Framed*>& views, uint32_t step, bool with_observers, Value denial,
                    smt::Roundings roundings) {
  theory.suppose(needed_premises(views, step, with_observers), roundings);
  if (!theory.possible(denial, deadline)) return false;
  std::vector<Fact*> spare;
  std::vector<Value> formulas;
  for (Framed* framed : views)
    for (Fact& fact : framed->view.facts)
      if (!fact.needed) spare.push_back(&fact), formulas.push_back(framed->frames[step].before(fact, with_observers));
  const auto core = theory.contradicting(formulas, deadline);
  if (!core) throw std::logic_error("a proof obligation failed its second check");
  for (const size_t index : *core) spare[index]->needed = true;
  return true;
}

Value Argument::needed_facts_kept(Framed& framed, uint32_t step) {
  Value kept = truth(true);
  for (const Fact& fact : framed.view.facts)
    if (fact.needed) kept = terms.both(kept, framed.frames[step].after(fact));
  return kept;
}

void Argument::find_needed_facts() {
  for (Framed& framed : views_)
    for (Fact& fact : framed.view.facts) fact.needed = fact.stated != none;
  for (const Obligation& obligation : obligations_)
    need(all_views(), obligation.step, with_observers(), terms.both(obligation.premise, terms.invert(obligation.goal)),
         roundings_for(obligation));
  const std::vector<uint32_t> steps = inductive_steps();
  for (Framed& framed : views_)
    for (size_t index = 0, quiet = 0; quiet < steps.size(); index = (index + 1) % steps.size()) {
      const Value broken = terms.invert(needed_facts_kept(framed, steps[index]));
      quiet = need({&framed}, steps[index], true, broken, effort.roundings) ? 0 : quiet + 1;
    }
}

std::vector<std::pair<std::string, std::string>> Argument::certificate() {
  std::vector<std::pair<std::string, std::string>> scripts;
  const auto add = [&](std::string title, std::vector<Value> formulas, Value premise, Value goal,
                       smt::Roundings roundings) {
    formulas.insert(formulas.end(), {premise, terms.invert(goal)});
    scripts.emplace_back(std::move(title), theory.script(formulas, roundings));
  };
  const auto of_step = [&](uint32_t step) { return fmt::format("step {}, {}", step + 1, wording.step(step)); };
  for (Framed& framed : views_)
    for (const uint32_t step : inductive_steps())
      if (const Value kept = needed_facts_kept(framed, step); !kept.is(1))
        add(step == system.transitions.size() ? "the invariant holds at the start"
                                              : of_step(step) + ": it keeps the invariant",
            needed_premises({&framed}, step, true), truth(true), kept, effort.roundings);
  for (const Obligation& obligation : obligations_)
    add(of_step(obligation.step) + ": " + obligation.title,
        needed_premises(all_views(), obligation.step, with_observers()), obligation.premise, obligation.goal,
        roundings_for(obligation));
  return scripts;
}

}  // namespace warpproof::prove
