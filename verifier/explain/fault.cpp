#include "verifier/explain/fault.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "verifier/cat/evaluator.hpp"
#include "verifier/check/driver.hpp"
#include "verifier/explain/narration.hpp"
#include "verifier/repair/search.hpp"

namespace warpproof::explain {

namespace {

constexpr size_t max_interruptions = 3;
using Pair = std::pair<uint32_t, uint32_t>;

std::optional<Pair> racing_pair(const cat::Model& model, const Finding& race) {
  const Graph& graph = race.witness->graph;
  const auto flag = std::ranges::find_if(model.flags, &cat::Axiom::reports_race);
  if (flag == model.flags.end() || race.places.size() < 2 || graph.events.empty()) return std::nullopt;
  std::optional<Pair> found;
  cat::Evaluator(model, graph).value(flag->relation).for_each([&](uint32_t a, uint32_t b) {
    if (!found && graph.events[a].site == race.places[0].site && graph.events[b].site == race.places[1].site)
      found = {a, b};
  });
  return found;
}

// The chain of communication that the author probably took for synchronisation.
std::optional<Derivation> chain_between(const Graph& graph, Pair pair) {
  static const cat::Model chains =
      cat::compile_model("acyclic (po | ([~WEAK]; rf; [~WEAK]) | syncbar | launch)+", "chains.cat");
  const auto forwards = derive_pair(chains, graph, chains.axioms[0].relation, pair.first, pair.second);
  return forwards ? forwards : derive_pair(chains, graph, chains.axioms[0].relation, pair.second, pair.first);
}

// Whether `event` itself, or a fence of its thread between it and `limit`, has the order.
bool ordered_by(const Graph& graph, uint32_t event, uint32_t limit, bool (*has_order)(Order)) {
  for (uint32_t at = std::min(event, limit); at <= std::max(event, limit); ++at) {
    const Event& other = graph.events[at];
    if (graph.present.has(at) && other.thread == graph.events[event].thread && has_order(other.access.order) &&
        (at == event || other.kind == EventKind::Fence))
      return true;
  }
  return false;
}

void name_weak_links(const Narrator& narrator, const Derivation& chain, Paragraphs& out) {
  const Graph& graph = narrator.witness.graph;
  const auto& links = chain.links;
  const auto within_atomic = [&](size_t index) {
    return index > 0 && index + 1 < links.size() && links[index - 1].relation == "rf" &&
           links[index + 1].relation == "rf" && links[index].to == links[index].from + 1 &&
           graph.events[links[index].to].atomic;
  };
  for (size_t index = 0; index < links.size(); ++index) {
    const auto& [write, read, relation, backwards] = links[index];
    if (relation != "rf") continue;
    const auto say = [&](const std::string& text) { out.push_back({fmt::format("In step {}, {}.", index + 1, text)}); };
    if (!graph.in_each_others_scope(write, read)) say("a scope leaves the other thread out");
    if (index > 0 && !within_atomic(index - 1) && !ordered_by(graph, write, links[index - 1].from, releases))
      say("the write is not a release and no fence precedes it, so it publishes nothing");
    if (index + 1 < links.size() && !within_atomic(index + 1) &&
        !ordered_by(graph, read, links[index + 1].to, acquires))
      say("the read is not an acquire and no fence follows it, so later accesses need not wait for it");
  }
}

void explain_race(const Task& task, Finding& race, Paragraphs& out) {
  const auto pair = racing_pair(task.model, race);
  if (!pair) return out.push_back({"The accesses overlap, one of them writes, and nothing orders them."});
  const auto witness = race.witness;
  const Narrator narrator{task.program, *witness};
  const auto [a, b] = *pair;
  const bool both_strong = witness->graph.events[a].access.strong() && witness->graph.events[b].access.strong();
  out.push_back({fmt::format("Two accesses conflict: {} and {}. {}", narrator.event(a), narrator.event(b),
                             both_strong ? "Atomics are atomic only towards threads inside their scope, and these "
                                           "are not, so they count as plain accesses."
                                         : "They are not both atomic, so one must be ordered before the other.")});
  race.witness = highlighted(*witness, {.links = {{a, b, "race"}}}, "race");
  if (both_strong) return;
  const auto chain = chain_between(witness->graph, *pair);
  if (!chain)
    return out.push_back(
        {"In this execution no barrier, and no atomic that one thread writes and the other reads, "
         "leads from one to the other."});
  out.push_back({"This chain leads from one to the other:"});
  narrator.tell(*chain, out);
  out.push_back(
      {"It orders them only if each `rf` step goes from a release to an acquire, with scopes that hold both "
       "threads."});
  name_weak_links(narrator, *chain, out);
  race.witness = highlighted(*race.witness, *chain, "chain");
}

void explain_weak_fault(const Task& task, Finding& finding, Paragraphs& out) {
  out.push_back({"No interleaving goes wrong in this way: the fault needs weak memory."});
  const cat::Model& sc = sc_model();
  const auto witness = finding.witness;
  const Narrator narrator{task.program, *witness};
  for (const cat::Axiom& axiom : sc.axioms) {
    const auto cycle = derive_failure(sc, witness->graph, axiom);
    if (!cycle) continue;
    out.push_back({"If the threads took turns, each of these steps would go forward in time:"});
    narrator.tell(*cycle, out);
    out.push_back(
        {fmt::format("{} The {} model allows it all the same.", narrator.contradiction(*cycle), task.model.name)});
    finding.witness = highlighted(*witness, *cycle, "cycle");
    return;
  }
  out.push_back({narrator.unordered_writes()});
}

bool changes_memory(const Witness& witness, const Step& step) {
  if (step.event >= witness.graph.events.size()) return false;
  const Event& event = witness.graph.events[step.event];
  return (event.kind == EventKind::Write || event.atomic) && step.text.find(": stays ") == std::string::npos;
}

// Each time that a thread comes back to a location which another has changed since it last looked.
std::vector<std::string> interruptions(const Narrator& narrator) {
  const Witness& witness = narrator.witness;
  const std::vector<Event>& events = witness.graph.events;
  std::map<Pair, uint32_t> last_look;  // by thread and location
  std::map<uint32_t, uint32_t> last_change;
  std::vector<std::string> found;
  const auto step_words = [&](uint32_t index) {
    const Step& step = witness.steps[index];
    return fmt::format("`{}` (line {})", step.text, narrator.program.sites[step.site].line);
  };
  for (uint32_t index = 0; index < witness.steps.size(); ++index) {
    const Step& step = witness.steps[index];
    if (step.event >= events.size() || !events[step.event].is_access()) continue;
    const Event& event = events[step.event];
    const auto look = last_look.find({event.thread, event.location});
    const auto change = last_change.find(event.location);
    if (look != last_look.end() && change != last_change.end() && change->second > look->second)
      found.push_back(fmt::format("Between {} and {} in {}, {} gets in with {}.", step_words(look->second),
                                  step_words(index), witness.threads[step.thread],
                                  witness.threads[witness.steps[change->second].thread], step_words(change->second)));
    if (witness.threads[step.thread] != "host") last_look[{event.thread, event.location}] = index;
    if (changes_memory(witness, step)) last_change[event.location] = index;
  }
  return found;
}

// Signed integer order and float order disagree exactly among negative floats.
const Step* integer_extremum_on_negative_float(const Program& program, const Witness& witness) {
  const auto step = std::ranges::find_if(witness.steps, [&](const Step& at) {
    const size_t minus = at.text.find(" -", at.text.find(':'));
    return minus != std::string::npos && std::isdigit(at.text[minus + 2]) &&
           at.text.find('.', minus) != std::string::npos && program.find([&](const Instruction& instruction) {
             const auto update = instruction.kind<Update>();
             return instruction.site == at.site && instruction.code == Opcode::Atomic &&
                    (update == Update::MaxSigned || update == Update::MinSigned);
           });
  });
  return step == witness.steps.end() ? nullptr : &*step;
}

// A value with more digits than anyone writes has been rounded, or is about to be.
bool shows_rounding(const Step& step) {
  constexpr size_t many_digits = 8;
  for (size_t point = step.text.find('.'); point != std::string::npos; point = step.text.find('.', point + 1))
    if (std::min(step.text.find_first_not_of("0123456789", point + 1), step.text.size()) -
            step.text.find_last_not_of("0123456789", point - 1) >
        many_digits + 1)
      return true;
  return false;
}

// Whether the schedule matters at all, judged by how the other interleavings end.
std::string other_endings(const Task& task) {
  constexpr double seconds = 2;
  CheckOptions options = task.options;
  options.model = "sc";
  options.all_outcomes = true;
  const Result all =
      repair::recheck({task.program, sc_model(), options, Deadline(std::min(seconds, task.deadline.remaining() / 4))});
  if (all.outcomes.empty() || task.program.litmus) return "";
  if (!std::ranges::all_of(all.outcomes, &Outcome::hit))
    return task.program.has(Opcode::Any) ? "Other inputs or interleavings end well, so a test can pass."
                                         : "Other interleavings end well, so a test can pass.";
  return all.complete ? "Every interleaving fails, so the fault is in what is computed and not in the timing." : "";
}

void explain_interleaving(const Task& task, const Witness& witness, FindingKind kind, Paragraphs& out) {
  const Program& program = task.program;
  const std::vector<std::string> found = interruptions({program, witness});
  const size_t left_out = found.size() - std::min(found.size(), max_interruptions);
  if (left_out)
    out.push_back({fmt::format("Threads interrupt each other {} times; these are the last:", found.size())});
  for (size_t index = left_out; index < found.size(); ++index) out.push_back({found[index]});
  if (kind == FindingKind::NonTermination)
    return out.push_back({witness.cycle_start
                              ? "After the repeating steps every thread is back where it was, and memory "
                                "holds what it held, so nothing makes them stop."
                              : "Each thread that is left waits for one that will never come."});
  const auto backwards = std::views::reverse(witness.steps);
  // A kernel's assertion fails on what its thread last saw; any other claim, on what was last written.
  const uint32_t failing = witness.steps.empty() ? no_thread : witness.steps.back().thread;
  const bool in_kernel = kind == FindingKind::Assertion && failing != no_thread && witness.threads[failing] != "host";
  const auto last = std::ranges::find_if(backwards, [&](const Step& step) {
    if (in_kernel)
      return step.thread == failing && step.event != no_event && witness.graph.events[step.event].is_access();
    return changes_memory(witness, step) && witness.threads[step.thread] != "host";
  });
  if (const Step* step = integer_extremum_on_negative_float(program, witness))
    out.push_back({"Read as integers, the bits of two negative floats compare the wrong way round.",
                   {{step->site, "an integer comparison, in `" + step->text + "`"}}});
  else if (last != backwards.end() && kind <= FindingKind::Invariant)
    out.push_back(
        {in_kernel ? "The failing thread's last access:" : "The last change to memory before the claim fails:",
         {{last->site, fmt::format("`{}` in {}", last->text, witness.threads[last->thread])}}});
  if (const auto step = std::ranges::find_if(witness.steps, shows_rounding); step != witness.steps.end())
    out.push_back(
        {fmt::format("Floats round, and `{}` uses all of a float's digits. The same additions in another order can "
                     "give another sum.",
                     step->text)});
  if (const std::string others = other_endings(task); !others.empty()) out.push_back({others});
}

std::string title_of(const Finding& finding) {
  switch (finding.kind) {
    case FindingKind::DataRace: return "Why it is a race";
    case FindingKind::NonTermination: return "Why it does not end";
    case FindingKind::Assertion: return "Why the assertion fails";
    case FindingKind::Invariant: return "Why the claim fails";
    default: return fmt::format("Why it is a fault ({})", name_of(finding.kind));
  }
}

std::string_view rule_broken(FindingKind kind) {
  switch (kind) {
    case FindingKind::OutOfBounds: return "An access must stay inside the object that its pointer came from.";
    case FindingKind::Misaligned: return "An access must be aligned to its size.";
    case FindingKind::UseAfterFree: return "Memory must not be used once it is freed or its block has ended.";
    case FindingKind::WrongSide: return "Host and device each have memory that the other cannot reach.";
    case FindingKind::UninitializedRead:
      return "Shared and newly allocated memory hold anything until they are written.";
    case FindingKind::BarrierDivergence: return "Every thread that a barrier names must reach that same barrier.";
    case FindingKind::InvalidLaunch: return "The driver refuses this launch, so the kernel never runs.";
    case FindingKind::ModelFlag: return "The model's file asks for executions like this one to be reported.";
    default: return "";
  }
}

}  // namespace

Section explain_finding(const Task& task, Finding& finding, const Result& under_sc) {
  Section section{title_of(finding)};
  Paragraphs& out = section.paragraphs;
  if (const std::string_view rule = rule_broken(finding.kind); !rule.empty()) out.push_back({std::string(rule)});
  if (finding.program)
    out.push_back({"The source as written does not go wrong in this way; the optimised kernel that a GPU runs does."});
  else if (!finding.witness) out.push_back({"The fault does not depend on how threads interleave."});
  else if (finding.kind == FindingKind::DataRace) explain_race(task, finding, out);
  else if (const auto same = std::ranges::find(under_sc.findings, finding.kind, &Finding::kind);
           same != under_sc.findings.end() && same->witness) {
    out.push_back({"It needs no weak memory: the threads only take turns, as in the steps above."});
    // The simpler story is the one to show.
    finding = *same;
    section.title = title_of(finding);
    explain_interleaving(task, *finding.witness, finding.kind, out);
  } else if (under_sc.complete) {
    explain_weak_fault(task, finding, out);
  } else {
    out.push_back({"Whether it needs weak memory was not decided."});
    explain_interleaving(task, *finding.witness, finding.kind, out);
  }
  return section;
}

std::optional<Section> explain_conditions(const Task& task, const Subject& subject, const Result& result) {
  Section section{"What the fault depends on"};
  const auto suppose = [&](auto adjust, const char* conclusion) {
    CheckOptions options = task.options;
    adjust(options);
    options.timeout = task.deadline.remaining() / 5;
    // The subject has its optimised build, which can fail where the program as written does not.
    if (check(subject, options).verdict == Verdict::Verified) section.paragraphs.push_back({conclusion});
  };
  const auto shares_a_warp = [](const Finding& finding) {
    if (!finding.witness) return false;
    std::map<uint32_t, unsigned> lanes;
    return std::ranges::any_of(finding.witness->graph.threads,
                               [&](const Placement& at) { return ++lanes[at.warp] > 1; });
  };
  if (!task.options.lockstep && std::ranges::any_of(result.findings, shares_a_warp))
    suppose([](CheckOptions& options) { options.lockstep = true; },
            "With --warps lockstep the program verifies. It counts on the lanes of a warp moving together, which GPUs "
            "have not promised since Volta.");
  if (result.has(FindingKind::NonTermination) && task.options.scheduler != Scheduler::Fair)
    suppose([](CheckOptions& options) { options.scheduler = Scheduler::Fair; },
            "With --scheduler fair the program verifies. It waits for a thread that need not be given a turn.");
  if (!task.options.allow_races && !result.program->litmus && result.findings.size() == 1 &&
      result.has(FindingKind::DataRace))
    suppose([](CheckOptions& options) { options.allow_races = true; },
            "With --allow-races the program verifies: under PTX's rules every assertion holds in spite of the race. "
            "CUDA C++ still leaves it undefined.");
  return section.paragraphs.empty() ? std::nullopt : std::optional(section);
}

}  // namespace warpproof::explain
