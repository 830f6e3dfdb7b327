#include "verifier/explain/outcome_search.hpp"

#include <fmt/format.h>

#include <numeric>

#include "verifier/enumerate/enumerator.hpp"
#include "verifier/smt/engine.hpp"

namespace warpproof::explain {

namespace {

constexpr uint64_t enumeration_budget = 1 << 18;
constexpr unsigned default_unroll = 4;

std::optional<Execution> find_execution(const Task& task, Unfolding& unfolding, Value goal) {
  if (goal.is(0)) return std::nullopt;
  try {
    if (task.options.engine != Engine::Z3) return make_enumerator(task, unfolding, enumeration_budget)->find(goal);
  } catch (const Undecided&) {
    task.deadline.check();
  }
  return smt::make_engine(task, unfolding, false)->find(goal);
}

Relation with_swapped(const Relation& order, uint32_t a, uint32_t b) {
  const auto other = [&](uint32_t event) { return event == a ? b : event == b ? a : event; };
  Relation swapped(order.size());
  order.for_each([&](uint32_t from, uint32_t to) { swapped.add(other(from), other(to)); });
  return swapped;
}

// A cycle that rests on an order which the outcome leaves open invites the question "and the other way?".
std::optional<NearMiss> mirror_of(const NearMiss& miss, const cat::Model& model, const Example& example) {
  const Graph& graph = miss.witness->graph;
  for (const Derivation::Link& link : miss.derivation.links) {
    uint32_t first = link.from;
    if (link.relation == "fr")
      graph[Choice::ReadsFrom].for_each(
          [&](uint32_t write, uint32_t read) { first = read == link.from ? write : first; });
    const Event &from = graph.events[first], &to = graph.events[link.to];
    const bool open_writes = (link.relation == "co" || link.relation == "fr") && !from.is_initial() &&
                             from.thread != to.thread &&
                             std::ranges::count(example.observed_locations, from.location) == 0;
    if (!open_writes && link.relation != "sync_fence") continue;
    auto mirrored = std::make_shared<Witness>(*miss.witness);
    Relation& order = mirrored->graph[open_writes ? Choice::Coherence : Choice::FenceOrder];
    order = with_swapped(order, first, link.to);
    const std::vector<std::string>& labels = mirrored->event_labels;
    if (auto derivation = derive_failure(model, mirrored->graph, *miss.axiom))
      return NearMiss{miss.axiom, mirrored, std::move(*derivation),
                      fmt::format("If instead {}'s {} comes before {}'s {}", mirrored->threads[to.thread],
                                  labels[link.to], mirrored->threads[from.thread], labels[first])};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Example> OutcomeSearch::find(const cat::Model& model, std::vector<LoopId>* cut) {
  const Task task{program_, model, options_, deadline_};
  const Litmus& litmus = program_.litmus.value();
  const auto unfolding = unfold(task, bounds_);
  Terms& terms = unfolding->terms;
  const Value holds = litmus.condition.apply(terms, unfolding->observed);
  Value goal = terms.both(terms.both(unfolding->finished, litmus.filter.apply(terms, unfolding->observed)),
                          litmus.quantifier == Quantifier::Forall ? terms.invert(holds) : holds);
  if (const auto execution = find_execution(task, *unfolding, goal)) {
    std::vector<uint64_t> values;
    for (const Value term : unfolding->observed) values.push_back(execution->values(term));
    Example example{make_witness(program_, *unfolding, *execution), litmus_outcome(program_, values).text, {}};
    for (const Unfolding::Final& final : unfolding->finals) example.observed_locations.push_back(final.location);
    return example;
  }
  if (!cut) return std::nullopt;
  if (const auto execution = find_execution(task, *unfolding, unfolding->any_stop(Unfolding::Stop::Cut)))
    for (const Unfolding::Stop& stop : unfolding->stops)
      if (stop.kind == Unfolding::Stop::Cut && execution->values(stop.guard)) cut->push_back(stop.loop);
  return std::nullopt;
}

std::optional<Example> OutcomeSearch::allowed_by(const cat::Model& model) {
  for (;;) {
    std::vector<LoopId> cut;
    if (auto example = find(model, &cut); example || cut.empty()) return example;
    for (const LoopId& loop : cut)
      if (++bounds_.try_emplace(loop, 1).first->second > (options_.unroll ? options_.unroll : default_unroll))
        throw Undecided("a loop was not followed to its end (see --unroll)");
  }
}

std::optional<Example> OutcomeSearch::find_under(const cat::Model& model, const std::vector<size_t>& axioms) {
  cat::Model weaker = model;
  weaker.axioms.clear();
  std::vector<uint64_t> shape{model.structure.low};
  for (const size_t axiom : axioms) weaker.axioms.push_back(model.axioms[axiom]), shape.push_back(axiom);
  weaker.structure = fingerprint_all(shape);
  return find(weaker, nullptr);
}

std::vector<size_t> OutcomeSearch::needed_axioms(const cat::Model& model) {
  std::vector<size_t> needed(model.axioms.size());
  std::iota(needed.begin(), needed.end(), 0);
  // A cycle explains more than a missing edge does, so `empty` axioms are the first to go.
  std::vector<size_t> order(needed.rbegin(), needed.rend());
  std::ranges::stable_partition(order, [&](size_t axiom) { return model.axioms[axiom].test == cat::Test::Empty; });
  for (const size_t axiom : order) {
    std::vector<size_t> fewer = needed;
    std::erase(fewer, axiom);
    if (!find_under(model, fewer)) needed = std::move(fewer);
  }
  return needed;
}

std::vector<NearMiss> OutcomeSearch::near_misses(const cat::Model& model, const std::vector<size_t>& needed) {
  std::vector<NearMiss> misses;
  for (const size_t broken : needed) {
    std::vector<size_t> kept = needed;
    std::erase(kept, broken);
    Example example = find_under(model, kept).value();
    for (size_t other = 0; other < model.axioms.size(); ++other) {
      if (std::ranges::count(needed, other)) continue;
      kept.push_back(other);
      if (!cat::Evaluator(model, example.witness->graph).fails(model.axioms[other])) continue;
      if (auto closer = find_under(model, kept)) example = std::move(*closer);
      else kept.pop_back();
    }
    // No run takes these steps, so only the graph is kept.
    example.witness->steps.clear();
    auto derivation = derive_failure(model, example.witness->graph, model.axioms[broken]);
    if (!derivation) continue;
    misses.push_back({&model.axioms[broken], example.witness, std::move(*derivation)});
    if (auto mirror = mirror_of(misses.back(), model, example)) misses.push_back(std::move(*mirror));
  }
  return misses;
}

}  // namespace warpproof::explain
