// Livelocks that pass through several states. A cycle counts only if every thread that the scheduler
// has to run takes part in it, and every read in it returns the latest write.
#include "verifier/explore/search.hpp"
#include "verifier/support/components.hpp"

namespace warpproof::explore {

namespace {
constexpr size_t max_rounds = 256;
}

std::span<const uint32_t> Search::edges_of(uint32_t node) const {
  const size_t end = node + 1 < nodes_.size() ? nodes_[node + 1].first_edge : edges_.size();
  return std::span(edges_).subspan(nodes_[node].first_edge, end - nodes_[node].first_edge);
}

// A run cannot keep returning to a branch on a clock without going both ways.
std::vector<uint32_t> Search::repeatable_components() const {
  for (std::vector<bool> left(nodes_.size());;) {
    std::vector<uint32_t> component = strong_components(
        nodes_.size(), [&](uint32_t node) { return edges_of(node).first(left[node] ? 0 : edges_of(node).size()); });
    bool changed = false;
    for (const auto& [from, to] : forks_)
      if (component[from] != component[to] && !left[from]) left[from] = changed = true;
    if (changed) continue;
    for (uint32_t node = 0; node < nodes_.size(); ++node)
      if (left[node]) component[node] = ~0U;
    return component;
  }
}

void Search::find_fair_cycle() {
  const std::vector<uint32_t> component = repeatable_components();
  struct Summary {
    uint32_t moved = 0, must_move = 0, first = ~0U;
  };
  std::map<uint32_t, Summary> cyclic;
  for (uint32_t node = 0; node < nodes_.size(); ++node)
    for (size_t edge = nodes_[node].first_edge; edge < nodes_[node].first_edge + edges_of(node).size(); ++edge) {
      if (component[edges_[edge]] != component[node] || component[node] == ~0U) continue;
      Summary& summary = cyclic[component[node]];
      summary = {summary.moved | edge_bits_[edge] | nodes_[node].may_idle, summary.must_move | nodes_[node].must_move,
                 std::min(summary.first, node)};
    }
  saw_waiting_ |= !cyclic.empty();
  std::vector<uint32_t> candidates;
  for (const auto& [root, summary] : cyclic)
    if ((summary.must_move & ~summary.moved) == 0) candidates.push_back(summary.first);
  std::ranges::sort(candidates);
  for (const uint32_t node : candidates) {
    const Path stem = path_to(node);
    State start = initial_;
    for (const Move move : stem) machine_.step(start, move);
    const Component holds = [&](uint32_t other) { return component[other] == component[node]; };
    if (try_taking_turns(start, stem, holds) || try_component(start, stem, holds)) return;
  }
}

// Gives the state's fingerprint with every thread told apart, if the move stays in the component.
std::optional<Fingerprint> Search::move_within(State& state, Move move, const Component& component) {
  State next = state;
  machine_.step(next, move);
  if (!machine_.was_idle(state, next, move.thread)) {
    const auto seen = visited_.find(hasher_(next));
    if (seen == visited_.end() || !component(seen->second)) return std::nullopt;
    state = std::move(next);
  }
  return exact_print(state);
}

Fingerprint Search::exact_print(const State& state) {
  Fingerprint print = hasher_(state);
  for (uint32_t thread = 0; thread < state.threads.size(); ++thread)
    print += fingerprint(thread, hasher_.signatures()[thread].low, hasher_.signatures()[thread].high);
  return print;
}

// Many threads that spin alike have too many states to tell apart, but taking turns soon repeats.
bool Search::try_taking_turns(State state, Path path, const Component& component) {
  boost::unordered_flat_map<Fingerprint, size_t> rounds;
  while (rounds.size() < max_rounds) {
    const auto [round, fresh] = rounds.try_emplace(exact_print(state), path.size());
    if (!fresh) {
      const auto start = path.begin() + ptrdiff_t(round->second);
      if (start != path.end()) report_livelock(state, {path.begin(), start}, {start, path.end()});
      break;
    }
    for (const uint32_t thread : state.ready_threads()) {
      if (!state.is(thread, Status::Ready)) continue;
      if (move_within(state, {thread, 0}, component)) path.push_back({thread, 0});
      else if (machine_.is_guaranteed(state, thread)) return false;
    }
  }
  return saw_livelock_;
}

// Symmetry hides which thread moved, so this follows the component again with every thread told apart.
bool Search::try_component(const State& start, const Path& stem, const Component& component) {
  struct Visit {
    State state;
    std::vector<std::pair<Move, uint32_t>> edges{};
  };
  std::deque<Visit> visits{{start}};
  boost::unordered_flat_map<Fingerprint, uint32_t> numbers{{exact_print(start), 0}};
  for (uint32_t at = 0; at < visits.size(); ++at) {
    setting_.deadline.check();
    const State& state = visits[at].state;
    for (const uint32_t thread : state.ready_threads())
      for (Move move{thread, 0}; move.choice < machine_.choices(state, thread) && Machine::is_fair(state, move);
           ++move.choice) {
        State next = state;
        const auto print = move_within(next, move, component);
        if (!print) continue;
        const auto [entry, fresh] = numbers.try_emplace(*print, visits.size());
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
  for (const uint32_t thread : start.ready_threads()) {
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
