#include "verifier/enumerate/forced_order.hpp"

namespace warpproof {

ForcedOrder::ForcedOrder(const Graph& graph, const cat::Guarantees& guarantees,
                         const std::vector<std::vector<uint32_t>>& accesses)
    : graph_(graph) {
  for (const std::vector<uint32_t>& events : accesses)
    sequential_.push_back(can_force(graph, events) ? guarantees.sequential(events) : std::vector<uint32_t>{});
}

bool ForcedOrder::can_force(const Graph& graph, const std::vector<uint32_t>& accesses) {
  return std::ranges::adjacent_find(accesses, {}, [&](uint32_t event) { return graph.events[event].thread; }) !=
         accesses.end();
}

bool ForcedOrder::require(uint32_t first, uint32_t second) {
  if (first == second || graph_.events[second].is_initial() || order_.has(second, first)) return false;
  if (graph_.events[first].is_initial() || order_.has(first, second)) return true;
  order_.add_transitively(first, second);
  grew_ = true;
  return true;
}

bool ForcedOrder::keep_adjacent(uint32_t source, uint32_t atomic_write, uint32_t other) {
  if (other == source || other == atomic_write) return true;
  if (graph_.events[source].is_initial() || order_.has(source, other)) return require(atomic_write, other);
  return !order_.has(other, atomic_write) || require(other, source);
}

bool ForcedOrder::extend(uint32_t location, const Writes& writes) {
  const std::vector<uint32_t>& events = sequential_[location];
  uint32_t previous = no_event;
  for (const uint32_t event : events) {
    if (writes[event] == no_event) continue;
    const bool follows = previous != no_event && graph_.events[previous].thread == graph_.events[event].thread;
    const bool reads_the_same = follows && writes[event] != event && writes[event] == writes[previous];
    if (follows && !reads_the_same && !require(writes[previous], writes[event])) return false;
    previous = event;
  }
  do {
    grew_ = false;
    for (const uint32_t atomic : events) {
      if (!graph_.events[atomic].atomic || writes[atomic] != atomic || writes[atomic - 1] == no_event) continue;
      for (const uint32_t other : events)
        if (writes[other] == other && !keep_adjacent(writes[atomic - 1], atomic, other)) return false;
    }
  } while (grew_);
  return true;
}

}  // namespace warpproof
