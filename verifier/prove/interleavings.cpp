// Bounded model checking of stated invariants, one step deeper at a time.
#include <fmt/format.h>

#include "verifier/prove/sampling.hpp"

namespace warpproof::prove {

namespace {

constexpr uint32_t max_threads = 16;
constexpr unsigned index_bits = 8;

class Unrolling {
 public:
  Unrolling(System& system, const LaunchShape& shape)
      : system_(system),
        terms_(system.terms),
        all_(system, shape),
        locations_(shape.threads(), constant(entry, index_bits)) {
    for (State::Thread& thread : all_.state.threads) {
      thread.values.clear();
      for (const auto& [slot, variable] : system.variables)
        thread.values.emplace_back(variable, constant(0, variable.width));
    }
  }

  // Lets any one thread take a step, and returns the condition that one does.
  Value extend() {
    const Value chosen = terms_.variable(index_bits);
    State next = all_.state;
    std::vector<Value> moved_to = locations_;
    std::map<uint32_t, Value> inputs;
    Value some_step = truth(false);
    std::vector<std::pair<Move, Value>>& choices = levels_.emplace_back();
    for (uint32_t thread = 0; thread < locations_.size(); ++thread)
      for (uint32_t index = 0; index < system_.transitions.size(); ++index) {
        const Transition& step = system_.transitions[index];
        Move move{thread, index};
        for (const Input& input : step.inputs)
          move.inputs.push_back(inputs.try_emplace(input.value.id, terms_.variable(input.value.width)).first->second);
        Terms::Substitution values = all_.scope(move);
        const Value here = terms_.both(terms_.equal(chosen, thread), terms_.equal(locations_[thread], step.from));
        const Value taken = terms_.both(here, terms_.substitute(step.guard, values));
        if (taken.is(0) || step.fault) continue;
        for (const auto& [variable, value] : step.updates) {
          const uint32_t cell = system_.cell_of(variable);
          Value& target =
              cell != none
                  ? next.cells[cell]
                  : std::ranges::find(next.threads[thread].values, variable, &Updates::value_type::first)->second;
          target = terms_.select(taken, terms_.substitute(value, values), target);
        }
        moved_to[thread] = terms_.select(taken, constant(step.to, index_bits), moved_to[thread]);
        some_step = terms_.either(some_step, taken);
        choices.emplace_back(std::move(move), taken);
      }
    all_.state = std::move(next);
    locations_ = std::move(moved_to);
    return some_step;
  }

  Value breaks_invariant() {
    Value broken = truth(false);
    for (const StatedInvariant& invariant : system_.invariants)
      broken = terms_.either(broken, terms_.invert(all_.value_of(invariant)));
    return broken;
  }

  void replay(smt::Theory& theory, Run& run) const {
    for (const auto& choices : levels_)
      for (auto [move, taken] : choices) {
        if (!theory.value(taken)) continue;
        for (Value& input : move.inputs) input = constant(theory.value(input), input.width);
        if (!run.is_enabled(move).is(1)) throw std::logic_error("a counterexample to an invariant failed its replay");
        run.take(move);
      }
  }

 private:
  System& system_;
  Terms& terms_;
  Run all_;  // its threads have every variable, and their locations are in `locations_`
  std::vector<Value> locations_;
  std::vector<std::vector<std::pair<Move, Value>>> levels_;
};

}  // namespace

std::optional<Finding> search_interleavings(System& system, const LaunchShape& shape, const Deadline& deadline) {
  if (shape.threads() > max_threads)
    throw Undecided(fmt::format("an invariant that is not inductive is checked for at most {} threads", max_threads));
  smt::Theory theory(system.terms);
  Unrolling unrolling(system, shape);
  for (std::vector<Value> steps;;) {
    theory.suppose(steps, smt::Roundings::Ieee);
    if (theory.possible(unrolling.breaks_invariant(), deadline)) break;
    theory.suppose(steps, smt::Roundings::Ieee);
    if (!theory.possible(steps.emplace_back(unrolling.extend()), deadline)) return std::nullopt;
  }
  Run run(system, shape);
  unrolling.replay(theory, run);
  auto finding = run.fault(Wording(system));
  if (!finding) throw std::logic_error("a counterexample to an invariant failed its replay");
  return finding;
}

}  // namespace warpproof::prove
