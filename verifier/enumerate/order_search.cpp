#include "verifier/enumerate/order_search.hpp"

namespace warpproof {

void OrderSearch::prepare() {
  const uint32_t size = graph_.events.size();
  pairs_.clear();
  for (Relation* relation : {&initial_first_, &write_pairs_, &fence_pairs_}) relation->reset(size);
  for (uint32_t b = 0; b < size; ++b) {
    const Event& second = graph_.events[b];
    const bool is_fence = graph_.is_sc_fence(b) && model_.uses(Choice::FenceOrder);
    if (!graph_.present.has(b) || (second.kind != EventKind::Write && !is_fence)) continue;
    for (uint32_t a = 0; a < b; ++a) {
      const Event& first = graph_.events[a];
      if (!graph_.present.has(a) || first.kind != second.kind) continue;
      if (is_fence ? !graph_.is_sc_fence(a) || !graph_.in_each_others_scope(a, b) : first.location != second.location)
        continue;
      Relation& possible = is_fence ? fence_pairs_ : write_pairs_;
      possible.add(a, b);
      if (first.is_initial()) {
        initial_first_.add(a, b);
        continue;
      }
      possible.add(b, a);
      pairs_.push_back({is_fence ? Choice::FenceOrder : Choice::Coherence, a, b});
    }
  }
  // Causality depends on the fences' order, so it is settled first. Pairs within a thread come
  // early too, since one way round fails at once.
  std::ranges::stable_sort(pairs_, {}, [&](const Pair& pair) {
    return std::pair(pair.choice == Choice::Coherence, graph_.events[pair.a].thread != graph_.events[pair.b].thread);
  });
  saved_.resize(pairs_.size());
}

void OrderSearch::start(const Relation* forced) {
  graph_[Choice::Coherence] = initial_first_;
  graph_.possible[unsigned(Choice::Coherence)] = write_pairs_;
  if (forced)
    forced->for_each([&](uint32_t first, uint32_t second) {
      graph_[Choice::Coherence].add(first, second);
      graph_.possible[unsigned(Choice::Coherence)].remove(second, first);
    });
  evaluator_.changed(Choice::Coherence);
  if (fence_pairs_.empty()) return;
  graph_[Choice::FenceOrder].reset(graph_.events.size());
  graph_.possible[unsigned(Choice::FenceOrder)] = fence_pairs_;
  evaluator_.changed(Choice::FenceOrder);
}

bool OrderSearch::order(Choice choice, uint32_t first, uint32_t second) {
  Relation &chosen = graph_[choice], &possible = graph_.possible[unsigned(choice)];
  if (!possible.has(first, second)) return false;
  if (choice == Choice::FenceOrder) {
    chosen.add(first, second);
    possible.remove(second, first);
    return chosen.acyclic();
  }
  chosen.add_transitively(first, second);
  bool allowed = true;
  chosen.for_each([&](uint32_t from, uint32_t to) {
    allowed &= possible.has(from, to);
    possible.remove(to, from);
  });
  return allowed;
}

bool OrderSearch::is_open(const Pair& pair) const {
  const Relation &chosen = graph_[pair.choice], &possible = graph_.possible[unsigned(pair.choice)];
  return !chosen.has(pair.a, pair.b) && !chosen.has(pair.b, pair.a) &&
         (possible.has(pair.a, pair.b) || possible.has(pair.b, pair.a));
}

bool OrderSearch::search(size_t next, const cat::Axiom* flag) {
  on_step_();
  if ((flag && !evaluator_.fails(*flag, Upper)) || evaluator_.failed_axiom()) return false;
  while (next < pairs_.size() && !is_open(pairs_[next])) ++next;
  if (next == pairs_.size()) return true;

  const auto [choice, a, b] = pairs_[next];
  Relation &chosen = graph_[choice], &possible = graph_.possible[unsigned(choice)];
  saved_[next][0] = chosen;
  saved_[next][1] = possible;
  const bool may_stay_unordered = choice == Choice::Coherence && !model_.total_coherence;
  for (unsigned option = 0; option < 2U + may_stay_unordered; ++option) {
    if (option == 2) possible.remove(a, b), possible.remove(b, a);
    const bool allowed = option == 2 || (option == 0 ? order(choice, a, b) : order(choice, b, a));
    evaluator_.changed(choice);
    if (allowed && search(next + 1, flag)) return true;
    chosen = saved_[next][0];
    possible = saved_[next][1];
  }
  evaluator_.changed(choice);
  return false;
}

bool OrderSearch::complete(const Relation* forced, const std::vector<uint32_t>& last, const cat::Axiom* flag) {
  start(forced);
  Relation& possible = graph_.possible[unsigned(Choice::Coherence)];
  for (const uint32_t write : last) {
    if (graph_[Choice::Coherence].has_successor(write)) return false;
    write_pairs_.for_each_successor(write, [&](uint32_t other) {
      possible.remove(write, other);
      if (model_.total_coherence) graph_[Choice::Coherence].add(other, write);
    });
  }
  return search(0, flag);
}

}  // namespace warpproof
