// One interleaving of a system's threads. The PTX model allows every interleaving, so a fault in
// a run on concrete values is a checked counterexample.
#pragma once

#include "verifier/prove/wording.hpp"

namespace warpproof::prove {

struct Move {
  uint32_t thread, step;
  std::vector<Value> inputs{};
  bool operator==(const Move&) const = default;
};

// Values are constants, or else terms that stand for a set of states.
struct State {
  struct Thread {
    uint32_t location = entry;
    Updates values{};  // of the location's variables
  };
  std::vector<Value> cells;
  std::vector<Thread> threads;
};

class Run {
 public:
  Run(System& system, const LaunchShape& shape);

  State state;
  std::vector<Move> moves;

  // The values of all variables as the moving thread sees them.
  Terms::Substitution scope(const Move& move) const;
  Value is_enabled(const Move& move);
  void take(const Move& move);
  Value value_of(const StatedInvariant& invariant);

  // The rest needs concrete values.
  bool is_running(uint32_t thread) const {
    return state.threads[thread].location != finish && state.threads[thread].location != none;
  }
  // What the last move broke, if anything. Claims count once every thread has ended.
  std::optional<Finding> fault(const Wording& wording);
  std::shared_ptr<Witness> witness(const Wording& wording) const;

 private:
  std::optional<Finding> broken_claim(const Wording& wording);
  void note_roundings(Value term, Terms::Substitution& values);
  void describe(const Move& move, const Wording& wording, Witness& witness);

  System& system_;
  Terms& terms_;
  LaunchShape shape_;
  std::map<uint32_t, Value> expected_;  // by cell
  uint32_t ended_ = 0;
  bool rounded_ = false;
};

}  // namespace warpproof::prove
