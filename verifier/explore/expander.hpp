// Finds the moves that a search must try from one state, and where they lead. It only reads what the
// search has visited, so several can work side by side.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <span>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

using Path = std::vector<Move>;
// Nodes are numbered in the order in which they were reached.
using Visited = boost::unordered_flat_map<Fingerprint, uint32_t>;
constexpr uint32_t no_node = ~0U;

struct Successor {
  Move move;
  Fingerprint print;
  uint32_t node = no_node;  // if it had been visited
  uint32_t instruction_bit = 0;
  bool fair = false, forks = false;
  std::unique_ptr<State> state{};               // unless it is known to have been reached before
  std::unique_ptr<Machine::Effects> trouble{};  // a race or a fault on the way
};

struct Expansion {
  uint32_t first_successor = 0, successor_count = 0;
  // Sets of instructions, as hashed bits: those at which a thread that must be run makes
  // progress, and those at which some thread may spin.
  uint32_t must_move = 0, may_idle = 0;
  uint32_t cost = 0;
  bool at_rest = false, saw_waiting = false;
  std::unique_ptr<Path> endless{};  // idle moves, if the scheduler need make no others
};

class Expander {
 public:
  Expander(Setting& setting, Machine& machine, const Visited& visited)
      : setting_(setting), machine_(machine), visited_(visited) {}

  Expansion expand(uint32_t node, const State& state);
  std::span<Successor> successors_of(const Expansion& expansion) {
    return std::span(successors_).subspan(expansion.first_successor, expansion.successor_count);
  }
  // Call once those found so far have been visited, or are not wanted.
  void drop_successors() { successors_.clear(), go_back(); }
  // Call before expanding a node that comes before one already expanded.
  void go_back() { given_.clear(); }

 private:
  struct Progress {
    bool idles = false;  // on the latest write
    bool moves_fairly = false;
  };

  Progress try_moves(const State& state, uint32_t thread, Expansion& expansion);
  Successor successor_by(const State& state, Move move);

  // persistent.cpp
  std::vector<uint32_t> persistent_set(const State& state, const std::vector<uint32_t>& ready);
  std::vector<uint32_t> conflict_closure(const State& state, uint32_t seed, size_t limit);

  Setting& setting_;
  Machine& machine_;
  const Visited& visited_;
  StateHasher hasher_;
  std::vector<Successor> successors_;
  State next_;  // assigning to it touches only the parts that differ
  boost::unordered_flat_set<Fingerprint> idle_, given_;
  boost::unordered_flat_map<Fingerprint, uint32_t> representatives_;
  std::vector<Word> scratch_;
};

// Budgets count moves, and one of a large state is worth several.
inline uint64_t cost_of_move(const State& state) { return 1 + state.threads.size() / 64; }

}  // namespace warpproof::explore
