// Livelocks that pass through several states. A cycle counts only if every thread that the scheduler
// has to run takes part in it, and every read in it returns the latest write.
#include "verifier/explore/search.hpp"
#include "verifier/support/components.hpp"

namespace warpproof::explore {

void Search::find_fair_cycle() {
  const auto end_of = [&](uint32_t node) {
    return node + 1 < nodes_.size() ? nodes_[node + 1].first_edge : edges_.size();
  };
  const std::vector<uint32_t> component = strong_components(nodes_.size(), [&](uint32_t node) {
    return std::span(edges_).subspan(nodes_[node].first_edge, end_of(node) - nodes_[node].first_edge);
  });
  struct Summary {
    uint32_t moved = 0, must_move = 0, first = ~0U;
  };
  std::map<uint32_t, Summary> cyclic;
  for (uint32_t node = 0; node < nodes_.size(); ++node)
    for (size_t edge = nodes_[node].first_edge; edge < end_of(node); ++edge) {
      if (component[edges_[edge]] != component[node]) continue;
      Summary& summary = cyclic[component[node]];
      summary = {summary.moved | edge_bits_[edge] | nodes_[node].may_idle, summary.must_move | nodes_[node].must_move,
                 std::min(summary.first, node)};
    }
  saw_waiting_ |= !cyclic.empty();
  std::vector<uint32_t> candidates;
  for (const auto& [root, summary] : cyclic)
    if ((summary.must_move & ~summary.moved) == 0) candidates.push_back(summary.first);
  std::ranges::sort(candidates);
  for (const uint32_t node : candidates)
    if (try_component(node, component)) return;
}

// Symmetry hides which thread moved, so this follows the component again with every thread told apart.
bool Search::try_component(uint32_t node, const std::vector<uint32_t>& component) {
  struct Visit {
    State state;
    std::vector<std::pair<Move, uint32_t>> edges{};
  };
  const Path stem = path_to(node);
  State start = initial_;
  for (const Move move : stem) machine_.step(start, move);
  const auto exact = [&](const State& state, Fingerprint print) {
    for (uint32_t thread = 0; thread < state.threads.size(); ++thread)
      print += fingerprint(thread, hasher_.signatures()[thread].low, hasher_.signatures()[thread].high);
    return print;
  };
  std::deque<Visit> visits{{start}};
  boost::unordered_flat_map<Fingerprint, uint32_t> numbers{{exact(start, hasher_(start)), 0}};
  for (uint32_t at = 0; at < visits.size(); ++at) {
    setting_.deadline.check();
    const State& state = visits[at].state;
    for (const uint32_t thread : ready_threads(state))
      for (Move move{thread, 0}; move.choice < machine_.choices(state, thread) && Machine::is_fair(state, move);
           ++move.choice) {
        State next = state;
        machine_.step(next, move);
        if (is_idle(state, next, thread)) {
          visits[at].edges.emplace_back(move, at);
          continue;
        }
        const Fingerprint print = hasher_(next);
        const auto seen = visited_.find(print);
        if (seen == visited_.end() || component[seen->second] != component[node]) continue;
        const auto [entry, fresh] = numbers.try_emplace(exact(next, print), visits.size());
        if (fresh) visits.push_back({std::move(next)});
        visits[at].edges.emplace_back(move, entry->second);
      }
  }

  Path cycle;
  uint32_t here = 0;
  // Extends the cycle by the shortest walk that ends in a wanted edge.
  const auto walk = [&](const std::function<bool(uint32_t, Move, uint32_t)>& wanted) {
    std::map<uint32_t, Path> routes{{here, {}}};
    for (std::deque<uint32_t> pending{here}; !pending.empty(); pending.pop_front())
      for (const auto& [move, target] : visits[pending.front()].edges) {
        Path route = routes[pending.front()];
        route.push_back(move);
        if (wanted(pending.front(), move, target))
          return cycle.insert(cycle.end(), route.begin(), route.end()), here = target, true;
        if (routes.try_emplace(target, route).second) pending.push_back(target);
      }
    return false;
  };
  for (const uint32_t thread : ready_threads(start)) {
    if (!machine_.is_guaranteed(start, thread) || std::ranges::count(cycle, thread, &Move::thread) > 0) continue;
    // A lane also moves when another takes it along past an activemask.
    const auto moves_it = [&](uint32_t from, Move move, uint32_t to) {
      return move.thread == thread ||
             visits[from].state.threads[thread]->print != visits[to].state.threads[thread]->print;
    };
    if (!walk(moves_it)) return false;
  }
  if ((here != 0 || cycle.empty()) && !walk([](uint32_t, Move, uint32_t to) { return to == 0; })) return false;
  report_livelock(start, stem, cycle);
  return saw_livelock_;
}

}  // namespace warpproof::explore
