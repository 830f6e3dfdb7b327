#include "verifier/prove/proof.hpp"

#include <fmt/format.h>

namespace warpproof::prove {

namespace {

struct FoldWords {
  std::string_view noun, symbol;
};

FoldWords words_for(Fold fold) {
  switch (fold.update) {
    case Update::Add:
    case Update::FloatAdd: return {"sum", "+"};
    case Update::And: return {"bitwise and", "&"};
    case Update::Or: return {"bitwise or", "|"};
    case Update::Xor: return {"bitwise xor", "^"};
    case Update::MinSigned:
    case Update::MinUnsigned:
    case Update::FloatMin: return {"minimum", "min"};
    default: return {"maximum", "max"};
  }
}

std::string folded(Fold fold, const std::vector<std::string>& parts) {
  const std::string_view symbol = words_for(fold).symbol;
  if (parts.size() == 1) return parts[0];
  const bool infix = symbol.size() == 1;
  std::string text;
  for (const std::string& part : parts) {
    const bool brackets = infix && part.find_first_of("+-?&|^", 1) != std::string::npos;
    text += (text.empty() ? "" : infix ? fmt::format(" {} ", symbol) : ", ") + (brackets ? "(" + part + ")" : part);
  }
  return infix ? text : fmt::format("{}({})", symbol, text);
}

Section::Paragraph table(const std::vector<std::string>& rows) {
  std::string text;
  for (const std::string& row : rows) text += (text.empty() ? "    " : "\n    ") + row;
  return {text, {}, true};
}

}  // namespace

void Proof::prove_no_fault(bool only_unmodelled) {
  const System& system = argument.system;
  for (uint32_t step = 0; step < system.transitions.size(); ++step) {
    const std::optional<Fault>& fault = system.transitions[step].fault;
    if (!fault || fault->kind.has_value() == only_unmodelled) continue;
    if (!argument.establish({"it never happens (" + fault->message + ")", step, truth(true), truth(false)}))
      throw Unproved(fmt::format("{}: {}{}", system.program.where(fault->site),
                                 fault->kind ? "no invariant was found that rules out that " : "", fault->message));
  }
}

void Proof::prove_stated_invariants() {
  const System& system = argument.system;
  find_views(argument, candidates_);
  prove_no_fault(true);
  if (system.invariants.empty()) return;
  if (argument.views().size() > 1)
    throw Unproved(system.program.where(system.invariants[0].site) +
                   ": an invariant is about interleavings, but weak memory lets this kernel's accesses to different "
                   "locations pass each other");
  for (uint32_t index = 0; index < system.invariants.size(); ++index)
    if (std::ranges::count(argument.views()[0]->facts, index, &Fact::stated) == 0) {
      breached_ = true;
      throw Unproved(system.program.where(system.invariants[index].site) + ": this invariant is not inductive");
    }
}

void Proof::prove_everything(const CheckOptions& options) {
  const System& system = argument.system;
  prove_stated_invariants();
  prove_no_fault(false);
  for (uint32_t cell = 0; cell < system.cells.size(); ++cell)
    if (system.cells[cell].claim) laws_.push_back(prove_claim(argument, cell));
  const bool turns = options.scheduler != Scheduler::Unfair && options.scheduler != Scheduler::Hsa && !options.lockstep;
  termination_ = prove_termination(argument, candidates_, turns);
}

std::optional<Section> Proof::breach() const {
  const std::optional<Breach>& found = argument.breach();
  if (!breached_ || !found) return std::nullopt;
  const System& system = argument.system;
  const Annotation invariant{system.invariants[found->invariant].site, "this invariant"};
  if (found->step == none)
    return Section{"the invariant is not inductive", {{"It may be false when the kernel starts.", {invariant}}}};
  const Transition& step = system.transitions[found->step];
  std::vector<std::string> rows{fmt::format("{:<28} {:>14} {:>14}", "", "before", "after")};
  for (const auto& [name, before, after] : found->changes)
    rows.push_back(fmt::format("{:<28} {:>14} {:>14}", name, before, after));
  return Section{"the invariant is not inductive",
                 {{"The step from " + argument.wording.step(found->step) +
                       " leads from a state in which it holds to one in which it does not. "
                       "If no execution reaches that state, say why in another invariant.",
                   {invariant, {system.locations[step.from].site, "the step that breaks it"}}},
                  table(rows)}};
}

void Proof::list_assumptions(Result& result) const {
  const System& system = argument.system;
  if (system.assumes) result.assume("every assume() holds");
  if (system.claims_float_sum())
    result.assume(
        "a float sum is taken over the reals: it holds for finite contributions, up to rounding and barring overflow");
  if (system.may_fuse() && !system.invariants.empty())
    result.assume("stated invariants are about the source's arithmetic, with no multiplication fused into an addition");
  if (termination_.progress == Progress::Blocking)
    result.assume(
        "termination needs every thread that has started to keep getting turns, as CUDA promises from sm_70 on");
  if (termination_.progress != Progress::WaitFree) result.assume("every write becomes visible in the end");
}

std::string Proof::tell_ordering() const {
  const System& system = argument.system;
  std::string text;
  for (const View* view : argument.views()) {
    if (view->leader == none) return "The kernel writes no memory that threads share.";
    const std::string& leader = system.cells[view->leader].name;
    text += fmt::format(
        " Every access to {} is atomic or volatile, with device scope or wider, so the model puts them in one order.",
        leader);
    for (const Protection& protection : view->protections)
      text += fmt::format(" Each access to {} happens after all earlier ones, by a release and an acquire through {}.",
                          system.cells[protection.cell].name, leader);
  }
  if (argument.views().size() > 1)
    text += " These orders need not agree, so no fact below relates locations from two of them.";
  return text.substr(1) + " Hence there is no data race, and interleavings of the steps cover every execution.";
}

std::vector<std::string> Proof::tell_facts() const {
  const Wording& wording = argument.wording;
  std::vector<std::string> rows;
  std::map<std::string, std::vector<std::string>> places_of;
  std::set<uint32_t> exclusive;
  std::vector<std::string> exclusions;
  for (const View* view : argument.views())
    for (const Fact& fact : view->facts) {
      if (!fact.needed) continue;
      // The paths through `&&` and `||` make a formula that reads worse than its source.
      if (fact.stated != none && atoms_of(argument.terms, fact.body).size() > 1)
        rows.push_back("the invariant at " +
                       argument.system.program.where(argument.system.invariants[fact.stated].site) + " (as stated)");
      else if (fact.kind == Fact::Global)
        rows.push_back(wording.show(fact.body) + (fact.stated == none ? "" : " (as stated)"));
      if (fact.kind == Fact::Local) places_of[wording.show(fact.body)].push_back(wording.location(fact.at));
      if (fact.kind != Fact::Exclusion) continue;
      exclusive.insert({fact.at, fact.other});
      exclusions.push_back(fmt::format("no thread is at {} while another is at {}", wording.location(fact.at),
                                       wording.location(fact.other)));
    }
  for (const auto& [fact, places] : places_of)
    rows.push_back(fact == "false" ? "no thread is at " + listed(places, "or")
                                   : fmt::format("for each thread at {}: {}", listed(places, "or"), fact));
  const auto excludes = [&](uint32_t a, uint32_t b) {
    return std::ranges::any_of(argument.views(), [&](const View* view) {
      return std::ranges::any_of(view->facts, [&](const Fact& fact) {
        return fact.kind == Fact::Exclusion && fact.at == a && fact.other == b;
      });
    });
  };
  bool one_group = !exclusive.empty();
  std::vector<std::string> group;
  for (const uint32_t b : exclusive) {
    group.push_back(wording.location(b));
    for (const uint32_t a : exclusive) one_group &= a > b || excludes(a, b);
  }
  if (one_group) exclusions = {"at most one thread is at " + listed(group, "or")};
  rows.insert(rows.end(), exclusions.begin(), exclusions.end());
  return rows;
}

void Proof::tell_conservation(const Conservation& law, Section& section) {
  System& system = argument.system;
  const Wording& wording = argument.wording;
  const Cell& cell = system.cells[law.cell];
  const auto show = [&](const std::vector<Value>& values) {
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (const Value value : values) parts.push_back(wording.show(value, law.fold.on_floats()));
    return folded(law.fold, parts);
  };
  std::map<std::string, std::vector<std::string>> places_of;
  for (uint32_t location = 0; location < law.held.size(); ++location)
    if (!law.held[location].empty()) places_of[show(law.held[location])].push_back(wording.location(location));
  const std::string_view noun = words_for(law.fold).noun;
  std::vector<std::string> parts{cell.name}, rows;
  for (const auto& [held, places] : places_of)
    parts.push_back(fmt::format("the {} of {} over threads at {}", noun, held, listed(places, "or")));
  section.paragraphs.push_back(
      {fmt::format("Conservation. {} is always the {} of {} and the contributions so far. At the end no thread holds "
                   "anything, so {} alone is. "
                   "Each step keeps it, because what is there after the step equals what was there or came in:",
                   folded(law.fold, parts), noun, wording.bits(cell.value, cell.initial.bits), cell.name)});
  for (uint32_t step = 0; step < system.transitions.size(); ++step) {
    if (system.transitions[step].fault) continue;
    const auto [after, before] = balance(system, law, step);
    const bool idle = after == before && system.transitions[step].contributions.empty();
    rows.push_back(fmt::format("{:>2}. {}", step + 1, idle ? "changes neither" : show(after) + " = " + show(before)));
  }
  section.paragraphs.push_back(table(rows));
}

Section Proof::tell() {
  argument.find_needed_facts();
  const System& system = argument.system;
  const Wording& wording = argument.wording;
  Section section{
      fmt::format("proof for {}, with any number of threads and blocks and any inputs", system.kernel().name)};
  const auto say = [&](std::string text, const std::vector<std::string>& rows = {}) {
    section.paragraphs.push_back({std::move(text)});
    if (!rows.empty()) section.paragraphs.push_back(table(rows));
  };
  std::vector<std::string> steps, ranking;
  std::set<uint32_t> faults;
  for (uint32_t step = 0; step < system.transitions.size(); ++step) {
    const std::string effect = wording.effect(step);
    steps.push_back(fmt::format("{:>2}. {}{}{}", step + 1, wording.step(step), effect.empty() ? "" : ": ", effect));
    if (system.transitions[step].fault) faults.insert(step);
  }
  say("Steps. Each is one access to shared memory and the thread's own work up to its next:", steps);
  say("Weak memory. " + tell_ordering());
  if (const std::vector<std::string> facts = tell_facts(); !facts.empty())
    say("Invariant. These facts hold at the start, and each step keeps them for its own thread and for all others:",
        facts);
  if (!faults.empty()) say("Assertions. The invariant rules out " + Wording::steps(faults) + ".");
  for (const Conservation& law : laws_) tell_conservation(law, section);
  ranking.reserve(termination_.ranking.size());
  for (const auto& [depth, text] : termination_.ranking)
    ranking.push_back(std::string(2ULL * depth, ' ') + "- " + text);
  say("Termination. The rank is lexicographic: each part counts for the steps that leave all earlier parts as they "
      "are.",
      ranking);
  constexpr std::string_view guarantees[] = {
      "Wait-free: each thread ends within a bounded number of its own steps, whatever the others do.",
      "Lock-free: a thread can be made to retry, but the kernel ends under any scheduler.",
      "Needs a fair scheduler: a thread may wait for another that has started, which must keep getting turns."};
  say("Progress. " + std::string(guarantees[unsigned(termination_.progress)]));
  return section;
}

}  // namespace warpproof::prove
