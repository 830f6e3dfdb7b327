#include "verifier/unfold/execution.hpp"

#include <fmt/format.h>

namespace warpproof {

namespace {

void require(bool holds, const char* what) {
  if (!holds) throw std::logic_error(std::string("a counterexample failed its replay: ") + what);
}

// An order for showing events: that of an interleaving where one exists, and else as close to
// one as program order allows.
std::vector<uint32_t> display_order(const Graph& graph) {
  const uint32_t size = graph.events.size();
  Relation sources, overwrites, earlier;
  sources.invert(graph[Choice::ReadsFrom]);
  overwrites.compose(sources, graph[Choice::Coherence]);
  overwrites.unite(graph[Choice::Coherence]);
  earlier.invert(overwrites);
  std::vector<bool> shown(size);
  std::vector<uint32_t> order;
  const auto waits = [&](const Relation& on, uint32_t event) {
    bool any = false;
    on.for_each_successor(event, [&](uint32_t other) { any |= !shown[other] && !graph.events[other].is_initial(); });
    return any;
  };
  for (;;) {
    uint32_t best = no_event, best_cost = ~0U, thread = no_thread;
    for (uint32_t event = 0; event < size; ++event) {
      if (shown[event] || !graph.present.has(event) || graph.events[event].is_initial() ||
          graph.events[event].thread == thread)
        continue;
      thread = graph.events[event].thread;
      const bool second_half = graph.events[event].atomic && graph.events[event].kind == EventKind::Write;
      const uint32_t cost = second_half ? 0 : 1 + 2 * waits(sources, event) + waits(earlier, event);
      if (cost < best_cost) best = event, best_cost = cost;
    }
    if (best == no_event) return order;
    shown[best] = true;
    order.push_back(best);
  }
}

}  // namespace

void derive_relations(Unfolding& unfolding, const Valuation& values, const Relation& dependencies, Graph& graph) {
  const uint32_t size = graph.events.size();
  for (Relation* relation : {&graph.present, &graph[Choice::Barrier], &graph[Choice::TrueDependency]})
    relation->reset(size);
  for (uint32_t event = 0; event < size; ++event)
    if (values(unfolding.details[event].guard)) graph.present.add(event, event);
  const auto both_present = [&](uint32_t a, uint32_t b) { return graph.present.has(a) && graph.present.has(b); };
  for (const Unfolding::Meeting& meeting : unfolding.meetings)
    if (both_present(meeting.from, meeting.to) && values(meeting.condition))
      graph[Choice::Barrier].add(meeting.from, meeting.to);
  dependencies.for_each([&](uint32_t read, uint32_t write) {
    if (both_present(read, write) && values(unfolding.true_dependency(read, write)))
      graph[Choice::TrueDependency].add(read, write);
  });
}

void validate(Unfolding& unfolding, const cat::Model& model, const Execution& execution, Value goal) {
  const auto& [graph, values] = execution;
  require(values(goal) && values(unfolding.assumed), "it does not reach its goal");
  std::vector<unsigned> sources(graph.events.size());
  graph[Choice::ReadsFrom].for_each([&](uint32_t write, uint32_t read) {
    ++sources[read];
    require(graph.present.has(write) && graph.events[write].location == graph.events[read].location &&
                values(unfolding.details[write].value) == values(unfolding.details[read].value),
            "a read does not return its source's value");
  });
  for (uint32_t event = 0; event < graph.events.size(); ++event) {
    require(graph.present.has(event) == bool(values(unfolding.details[event].guard)),
            "an event is off its thread's path");
    require(sources[event] == (graph.present.has(event) && graph.events[event].kind == EventKind::Read),
            "a read has no single source");
  }
  require(graph[Choice::Coherence].acyclic() && graph[Choice::FenceOrder].acyclic(), "an order has a cycle");
  require(!cat::Evaluator(model, graph).failed_axiom(), "it breaks an axiom");
}

std::shared_ptr<Witness> make_witness(const Program& program, const Unfolding& unfolding, const Execution& execution) {
  const auto& [graph, values] = execution;
  auto witness = std::make_shared<Witness>(Witness{.graph = graph});
  const bool floats = has_floats(program);
  const auto shown = [&](Value term) { return show_value(values(term), term.width / 8, floats); };
  for (const Unfolding::Thread& thread : unfolding.threads) witness->threads.push_back(thread.name);
  for (uint32_t event = 0; event < graph.events.size(); ++event) {
    const Event& at = graph.events[event];
    witness->event_labels.push_back(
        at.is_access() ? show_event(at, unfolding.locations[at.location].name, shown(unfolding.details[event].value))
                       : show_event(at, "", ""));
  }
  for (const Unfolding::Input& input : unfolding.inputs)
    if (values(input.guard))
      witness->steps.push_back(
          {input.thread, input.site,
           "any = " + (input.is_float ? show_float(values(input.value), input.value.width / 8)
                                      : show_value(values(input.value), input.value.width / 8, false))});
  for (const uint32_t event : display_order(graph)) {
    const Event& at = graph.events[event];
    if (at.atomic && at.kind == EventKind::Write)
      witness->steps.back().text =
          show_update(unfolding.locations[at.location].name, shown(unfolding.details[event - 1].value),
                      shown(unfolding.details[event].value));
    else witness->steps.push_back({at.thread, at.site, witness->event_labels[event], event});
  }
  return witness;
}

}  // namespace warpproof
