// Repeats the search until the facts that it supposes are the facts that it finds: first over
// interleavings, then with old values where those can matter.
#include "verifier/explore/explorer.hpp"

#include <fmt/format.h>

#include "verifier/explore/outcome.hpp"
#include "verifier/explore/search.hpp"
#include "verifier/support/resources.hpp"

namespace warpproof::explore {

namespace {

// Once the verdict cannot be `verified`, the search for more findings and outcomes is brief.
constexpr uint64_t moves_after_verdict = 150'000;
constexpr double seconds_after_verdict = 1.5;
constexpr size_t max_outcomes = 100'000;

bool is_model(const cat::Model& model, const char* name) { return model.structure == cat::load_model(name).structure; }

bool has_sc_fence(const Program& program) {
  return program.find(
      [](const Instruction& at) { return at.code == Opcode::Fence && at.access.order == Order::Sequential; });
}

class Explorer {
 public:
  Explorer(const Task& task, Result& result, const Shortcut& shortcut)
      : task_(task),
        result_(result),
        setting_(task.program, task.deadline, task.options, is_model(task.model, "sc")),
        shortcut_(shortcut) {}

  void run() {
    for (;;) {
      const bool covered = search_until_settled();
      if (!covered) return give_up();
      const bool stale = !setting_.sequential && std::ranges::any_of(facts_.phases, &PhaseFacts::needs_histories);
      if (stale && !facts_.histories) {
        facts_.histories = true;
      } else if (facts_.histories && endings_.size() > interleaved_.size() && can_sharpen_fences()) {
        facts_.exact_fences = true;
      } else {
        return conclude();
      }
    }
  }

 private:
  bool can_sharpen_fences() const { return !facts_.exact_fences && has_sc_fence(task_.program); }

  bool search_until_settled() {
    for (;;) {
      const Facts supposed = facts_;
      for (PhaseFacts& phase : facts_.phases)
        for (Cell& cell : phase.cells) cell.uses_relied_on = false;
      Machine machine(setting_, supposed, facts_);
      next_look_ = 0;
      doubt_.clear();
      supposed_ = &supposed;
      machine_ = &machine;
      if (!facts_.histories) interleaved_.clear();
      endings_ = interleaved_;
      Search search(
          setting_, machine,
          {[this](Sighting sighting) { return take(std::move(sighting)); },
           [this](State& state) { take_ending(state); }, [this](uint64_t moves) { return may_continue(moves); }});
      try {
        const bool covered = search.run();
        result_.states = search.states();
        saw_waiting_ = search.saw_waiting();
        inexact_outcomes_ = machine.lessons.inexact_outcomes;
        uncovered_ = machine.lessons.uncovered;
        if (!facts_.histories) interleaved_ = endings_;
        return covered;
      } catch (const Restart&) {
        moves_before_ += moves_;
        // What was learnt with weaker fences, or with exact sums, may no longer hold.
        if (facts_.exact_fences != supposed.exact_fences || facts_.ranged_sums != supposed.ranged_sums)
          facts_.phases.clear();
        task_.deadline.check();
      }
    }
  }

  bool may_continue(uint64_t moves) {
    moves_ = moves;
    if (!verdict_at_ && (!machine_->lessons.uncovered.empty() || !doubt_.empty()))
      verdict_at_ = {moves_before_ + moves, task_.deadline.elapsed()};
    if (verdict_at_ && moves_before_ + moves > verdict_at_->first + moves_after_verdict) return false;
    if (!settled_ && !verdict_at_ && shortcut_) settled_ = shortcut_(moves_before_ + moves);
    if (settled_) return false;
    if (moves >= next_look_) {
      next_look_ = moves + 16;
      out_of_memory_ |= ++looks_ % 256 == 0 && resident_bytes() > task_.options.memory_bytes;
      if (task_.deadline.passed() || out_of_memory_ ||
          (verdict_at_ && task_.deadline.elapsed() > verdict_at_->second + seconds_after_verdict))
        next_look_ = 0;
    }
    return next_look_ > 0;
  }

  // Replays the moves on a machine of its own, and checks the execution against the model.
  bool confirm(Sighting& sighting) {
    Facts learned = facts_;
    Trace trace(task_.program, sighting.race);
    Machine machine(setting_, *supposed_, learned);
    machine.trace = &trace;
    State state = machine.start();
    for (const Move move : sighting.path) machine.step(state, move);
    if (!sighting.cycle.empty()) trace.begin_cycle();
    for (const Move move : sighting.cycle) machine.step(state, move);
    sighting.finding.guessed = machine.guessed;
    return trace.complete(sighting.finding, task_.model);
  }

  bool take(Sighting sighting) {
    const FindingKind kind = sighting.finding.kind;
    const bool is_race = sighting.race.has_value();
    if (!result_.already_has(sighting.finding)) {
      if (!confirm(sighting)) {
        if (can_sharpen_fences()) {
          facts_.exact_fences = true;
          throw Restart{};
        }
        doubt_ = "the explorer found a fault that the model's axioms do not confirm";
        return true;
      }
      result_.add(std::move(sighting.finding));
    }
    if (kind == FindingKind::NonTermination) result_.terminates = false;
    if (is_race && (task_.options.allow_races || task_.program.litmus)) return true;
    if (!verdict_at_) verdict_at_ = {moves_before_ + moves_, task_.deadline.elapsed()};
    faulty_ |= !is_race;
    return is_race || task_.options.all_outcomes || task_.program.litmus;
  }

  void take_ending(State& state) {
    if (endings_.size() >= max_outcomes) return void(machine_->lessons.inexact_outcomes = true);
    const bool kernel_failed = std::any_of(state.threads.begin() + 1, state.threads.end(), [](const auto& thread) {
      return thread && thread->status == Status::Failed;
    });
    if (kernel_failed) return add_ending(kernel_failure_outcome());
    machine_->end_phase(state);
    if (task_.program.litmus) return add_litmus_ending(state);
    std::vector<bool> changed(state.memory->globals.size());
    for (const PhaseFacts& phase : facts_.phases)
      for (size_t object = 0; object < std::min(phase.objects.size(), changed.size()); ++object)
        if (phase.objects[object] == PhaseFacts::Written) changed[object] = true;
    add_ending(program_outcome(task_.program, state, changed));
  }

  void add_litmus_ending(const State& state) {
    const Litmus& litmus = task_.program.litmus.value();
    std::vector<uint64_t> values;
    for (size_t i = 0; i < litmus.observed.size(); ++i)
      values.push_back(litmus.observed[i].thread
                           ? state.around->observed[i].bits
                           : state.memory->load(address::of(Space::Global, litmus.observed[i].index), 8).bits);
    if (litmus.filter.holds(values)) add_ending(litmus_outcome(task_.program, values));
  }

  void add_ending(Outcome outcome) {
    const std::vector<uint64_t> key = outcome.values;
    endings_.try_emplace(key, std::move(outcome));
  }

  void list_outcomes() {
    result_.outcomes.clear();
    // With fences weaker than they are, an outcome that no interleaving gives may be forbidden.
    const bool exact = !facts_.histories || !can_sharpen_fences();
    for (const auto& [values, outcome] : exact ? endings_ : interleaved_) result_.outcomes.push_back(outcome);
    if (!task_.program.litmus) std::ranges::stable_sort(result_.outcomes, {}, &Outcome::text);
  }

  std::string busiest_cell() const {
    std::pair<size_t, const Cell*> busiest{0, nullptr};
    for (const PhaseFacts& phase : facts_.phases)
      for (const Cell& cell : phase.cells)
        if (cell.moves > busiest.first && !cell.uses.empty()) busiest = {cell.moves, &cell};
    if (!busiest.second) return "";
    const Cell::Use& use = busiest.second->uses.back();
    return fmt::format("; most come from the order of accesses to {}, as at {}", busiest.second->name,
                       task_.program.where(task_.program.routines[use.routine].code[use.pc].site));
  }

  void give_up() {
    list_outcomes();
    if (faulty_ || settled_) return;
    if (!doubt_.empty() || !uncovered_.empty()) throw Undecided(doubt_.empty() ? uncovered_ : doubt_);
    const std::string covered = fmt::format("the explorer covered {} states{}", result_.states, busiest_cell());
    if (interrupted) throw Exhausted("interrupted");
    if (task_.deadline.passed()) throw Exhausted("time ran out (see --timeout): " + covered);
    if (out_of_memory_) throw Exhausted("memory ran out (see --memory): " + covered);
    throw Exhausted("the search for more faults was cut short: " + covered);
  }

  // What the states cannot show, or "".
  std::string blind_spot() const {
    if (!doubt_.empty()) return doubt_;
    if (!uncovered_.empty()) return uncovered_;
    if (setting_.sequential) return "";
    for (const PhaseFacts& phase : facts_.phases) {
      for (const Cell& cell : phase.cells)
        if ((cell.writes_race && cell.several_values) || (cell.racy && task_.program.litmus))
          return fmt::format("the explorer does not model all that racing accesses to {} can do", cell.name);
      std::optional<uint32_t> site = phase.load_buffering_site();
      // The order of fences can close a cycle too.
      for (const auto& [cells, ordering] : phase.read_then_written)
        if (facts_.exact_fences && cells.first != cells.second && !ordering.by_synchronisation &&
            !ordering.by_dependency)
          site = ordering.site;
      if (site)
        return task_.program.where(*site) +
               ": this write may take effect before an earlier read (load buffering), which the explorer does not "
               "model";
    }
    return "";
  }

  void conclude() {
    list_outcomes();
    if (const std::string why = blind_spot(); !why.empty()) {
      if (faulty_ && !task_.program.litmus) return;
      throw Undecided(why);
    }
    if (endings_.empty() && !faulty_ && !task_.program.litmus)
      throw Undecided("no execution satisfies the assume() calls");
    result_.complete = true;
    result_.outcomes_complete = !inexact_outcomes_;
    for (const PhaseFacts& phase : facts_.phases)
      for (const Cell& cell : phase.cells) {
        if (cell.mixed_sizes)
          result_.assume("strong accesses of different sizes to one word are coherent with each other");
      }
    if (setting_.lockstep)
      result_.assume("a warp runs in lock-step, and of diverged lanes those earliest in the code go first");
    if (result_.terminates == false) return;
    result_.terminates = true;
    if (saw_waiting_) result_.assume(progress_assumption());
  }

  std::string progress_assumption() const {
    const Scheduler scheduler = task_.options.scheduler;
    if (scheduler == Scheduler::Fair || (scheduler == Scheduler::Default && !setting_.saw_unguaranteed))
      return fairness_assumption;
    return "termination needs the turns that the scheduler promises, and every write to become visible in the end";
  }

  const Task& task_;
  Result& result_;
  Setting setting_;
  const Shortcut& shortcut_;
  Facts facts_;
  const Facts* supposed_ = nullptr;
  Machine* machine_ = nullptr;
  std::map<std::vector<uint64_t>, Outcome> endings_, interleaved_;
  std::optional<std::pair<uint64_t, double>> verdict_at_;
  std::string doubt_, uncovered_;
  uint64_t moves_ = 0, moves_before_ = 0, next_look_ = 0, looks_ = 0;
  bool faulty_ = false, settled_ = false, saw_waiting_ = false, inexact_outcomes_ = false, out_of_memory_ = false;
};

}  // namespace

bool can_explore(const Program& program, const cat::Model& model) {
  if (program.litmus && (program.litmus->dialect != Dialect::Ptx || program.has(Opcode::Barrier))) return false;
  if (program.find([](const Instruction& at) { return at.access.proxy != Proxy::Generic || at.access.alias != 0; }))
    return false;
  return is_model(model, "ptx") || is_model(model, "sc");
}

void explore(const Task& task, Result& result, const Shortcut& shortcut) { Explorer(task, result, shortcut).run(); }

}  // namespace warpproof::explore
