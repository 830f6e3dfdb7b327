#include "verifier/check/bounded.hpp"

#include <fmt/format.h>

namespace warpproof {

namespace {

using Stop = Unfolding::Stop;

class Round {
 public:
  Round(const Task& task, Unfolding& unfolding, Finder& finder, Result& result)
      : task_(task), unfolding_(unfolding), terms_(unfolding.terms), finder_(finder), result_(result) {}

  std::optional<Execution> find(Value goal, const cat::Axiom* flag = nullptr) {
    auto execution = finder_.find(goal, flag);
    if (execution) validate(unfolding_, task_.model, *execution, goal);
    return execution;
  }

  std::vector<const Stop*> stops_in(const Execution& execution, Stop::Kind kind) const {
    std::vector<const Stop*> reached;
    for (const Stop& stop : unfolding_.stops)
      if (stop.kind == kind && execution.values(stop.guard)) reached.push_back(&stop);
    return reached;
  }

  // Any value covers a clock's real ones, but a counterexample must not rest on an impossible one.
  void require_real(const Execution& execution) const {
    for (const Unfolding::Input& input : unfolding_.inputs)
      if (input.unknowable && execution.values(input.guard))
        throw Undecided(task_.program.where(input.site) +
                        ": a fault may depend on a clock or on a property of the GPU");
  }

  bool report_fault() {
    const auto execution = find(unfolding_.any_stop(Stop::Fault));
    if (!execution) return false;
    require_real(*execution);
    const Stop& fault = *stops_in(*execution, Stop::Fault)[0];
    auto witness = make_witness(task_.program, unfolding_, *execution);
    Finding finding{fault.finding, fault.message, {{fault.site, "in " + witness->threads[fault.thread]}}, "", witness};
    const auto claim = std::ranges::find(unfolding_.claims, &fault - unfolding_.stops.data(), &Unfolding::Claim::stop);
    if (claim == unfolding_.claims.end()) {
      witness->steps.push_back({fault.thread, fault.site, "fails"});
    } else {
      const auto shown = [&](Value term) {
        return claim->is_float ? show_float(execution->values(term), term.width / 8)
                               : show_value(execution->values(term), term.width / 8, false);
      };
      finding.places[0].text = fmt::format("the kernel ends with {}, but the contributions give {}",
                                           shown(claim->found), shown(claim->expected));
    }
    result_.add(std::move(finding));
    return true;
  }

  void report_flags() {
    for (const cat::Axiom& flag : task_.model.flags) {
      if (result_.has(flag.reports_race() ? FindingKind::DataRace : FindingKind::ModelFlag)) continue;
      const auto execution = find(truth(true), &flag);
      if (!execution) continue;
      const Graph& graph = execution->graph;
      auto witness = make_witness(task_.program, unfolding_, *execution);
      Finding finding{FindingKind::ModelFlag, "the model raises its flag " + flag.name};
      cat::Evaluator evaluator(task_.model, graph);
      evaluator.value(flag.relation).for_each([&](uint32_t a, uint32_t b) {
        if (flag.reports_race() && finding.places.empty() && !graph.events[a].is_initial() &&
            !graph.events[b].is_initial() && graph.events[a].is_access())
          finding = describe_race(*witness, a, b, unfolding_.locations[graph.events[a].location].name);
      });
      finding.witness = witness;
      result_.add(std::move(finding));
    }
  }

  bool report_non_termination() {
    const auto execution = find(unfolding_.stuck);
    if (!execution) return false;
    require_real(*execution);
    auto witness = make_witness(task_.program, unfolding_, *execution);
    const auto spins = stops_in(*execution, Stop::Spin);
    Finding finding{
        FindingKind::NonTermination,
        spins.empty() ? "deadlock: every thread that has not ended waits at a barrier" : "a loop can repeat for ever",
        {},
        "",
        witness};
    for (const Stop* spin : spins)
      finding.places.push_back({spin->site, witness->threads[spin->thread] + " stays in this loop"});
    for (const Stop* wait : stops_in(*execution, Stop::Blocked))
      finding.places.push_back({wait->site, witness->threads[wait->thread] + " waits here"});
    const auto cycle = std::ranges::stable_partition(witness->steps, [&](const Step& step) {
      return std::ranges::none_of(
          spins, [&](const Stop* spin) { return step.event >= spin->first_event && step.event < spin->end_event; });
    });
    if (!spins.empty()) witness->cycle_start = cycle.begin() - witness->steps.begin();
    result_.add(std::move(finding));
    result_.terminates = false;
    return true;
  }

  void list_outcomes() {
    const Litmus& litmus = task_.program.litmus.value();
    const Value counts = terms_.both(unfolding_.finished, litmus.filter.apply(terms_, unfolding_.observed));
    set_litmus_outcomes(task_.program, finder_.outcomes(counts), result_);
  }

  // The loops are all covered, so what remains is what the unfolding could not say.
  void conclude() {
    if (const auto execution = find(unfolding_.any_stop(Stop::Doubt))) {
      const Stop& doubt = *stops_in(*execution, Stop::Doubt)[0];
      throw Undecided(task_.program.where(doubt.site) + ": " + doubt.message);
    }
    if (finder_.find(finder_.reads_undefined()))
      throw Undecided("threads share a location that may not be initialised, which the Z3 engine does not follow");
    if (!unfolding_.assumed.is(1) && !find(unfolding_.finished) && result_.findings.empty())
      throw Undecided("no execution satisfies the assume() calls");
    if (unfolding_.claims_float_sum)
      throw Undecided("a float sum is claimed over the reals, which only `prove` can verify");
    result_.complete = true;
    result_.outcomes_complete = task_.program.litmus.has_value();
    if (result_.terminates == false) return;
    if (find(unfolding_.any_stop(Stop::Spin))) {
      const Scheduler scheduler = task_.options.scheduler;
      if (scheduler != Scheduler::Fair && !(scheduler == Scheduler::Default && unfolding_.all_co_resident))
        throw Undecided("a thread spins, and this engine decides termination only under a fair scheduler");
      result_.assume(fairness_assumption);
    }
    result_.terminates = true;
  }

 private:
  const Task& task_;
  Unfolding& unfolding_;
  Terms& terms_;
  Finder& finder_;
  Result& result_;
};

}  // namespace

void check_bounded(const Task& task, const MakeFinder& make_finder, Result& result) {
  const bool is_litmus = task.program.litmus.has_value();
  const unsigned deepest = task.options.unroll ? task.options.unroll : is_litmus ? 4 : ~0U;
  for (LoopBounds bounds;;) {
    const auto unfolding = unfold(task, bounds);
    const auto finder = make_finder(*unfolding);
    Round round(task, *unfolding, *finder, result);
    if (bounds.empty()) round.report_flags();
    if (round.report_fault()) return;
    if (result.terminates != false && round.report_non_termination() && !is_litmus) return;

    const auto cut = round.find(unfolding->any_stop(Stop::Cut));
    const auto loops = cut ? round.stops_in(*cut, Stop::Cut) : std::vector<const Stop*>{};
    LoopBounds deeper = bounds;
    const Stop* too_deep = nullptr;
    for (const Stop* loop : loops) {
      const unsigned bound = bounds.contains(loop->loop) ? bounds.at(loop->loop) : 1;
      deeper[loop->loop] = std::min(deepest, bound + 1 + bound / 6);
      if (bound >= deepest) too_deep = loop;
      // Litmus threads that run one algorithm would each cost a round of their own.
      const auto& routines = task.program.routines;
      for (uint32_t twin = 0; is_litmus && twin < routines.size(); ++twin)
        if (routines[twin].code.size() == routines[loop->loop.first].code.size()) {
          unsigned& its_bound = deeper[{twin, loop->loop.second}];
          its_bound = std::max(its_bound, deeper[loop->loop]);
        }
    }
    if (cut && !too_deep && result.terminates != false) {
      bounds = std::move(deeper);
      continue;
    }
    if (!bounds.empty()) round.report_flags();
    if (is_litmus) round.list_outcomes();
    if (cut)
      throw Undecided(fmt::format("{}: this loop was not followed past {} iterations (see --unroll)",
                                  task.program.where(loops[0]->site), deeper[loops[0]->loop]));
    return round.conclude();
  }
}

}  // namespace warpproof
