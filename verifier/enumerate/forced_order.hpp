// The coherence order that the reads so far force, on the locations where the model makes threads
// take turns. Most choices of sources fail here, long before the model is asked.
#pragma once

#include "verifier/cat/guarantees.hpp"

namespace warpproof {

class ForcedOrder {
 public:
  // For each event: a write that is known to happen gives itself, a read gives its source, and
  // anything not yet known gives no_event.
  using Writes = std::vector<uint32_t>;

  // `accesses` lists each location's events.
  ForcedOrder(const Graph& graph, const cat::Guarantees& guarantees,
              const std::vector<std::vector<uint32_t>>& accesses);

  // Whether the location has a thread that uses it twice, without which nothing is forced.
  static bool can_force(const Graph& graph, const std::vector<uint32_t>& accesses);

  const std::vector<uint32_t>& sequential(uint32_t location) const { return sequential_[location]; }
  void clear() { order_.reset(graph_.events.size()); }
  // Adds what the location's events force. Returns false if that is a contradiction.
  bool extend(uint32_t location, const Writes& writes);
  const Relation& order() const { return order_; }

 private:
  bool require(uint32_t first, uint32_t second);
  bool keep_adjacent(uint32_t source, uint32_t atomic_write, uint32_t other);

  const Graph& graph_;
  std::vector<std::vector<uint32_t>> sequential_;
  Relation order_;
  bool grew_ = false;
};

}  // namespace warpproof
