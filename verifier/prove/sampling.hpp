// Seeded random runs. They reach thread counts far past any exhaustive search.
#pragma once

#include <random>

#include "verifier/check/options.hpp"
#include "verifier/prove/run.hpp"
#include "verifier/smt/theory.hpp"

namespace warpproof::prove {

class Sampler {
 public:
  Sampler(System& system, const Deadline& deadline, Scheduler scheduler = Scheduler::Fair);

  // A failed claim, or a recurrent set: states that the threads can go round for ever.
  std::optional<Finding> find_fault(const LaunchShape& shape, bool only_endless = false);
  // Whether it found an execution that ends and satisfies every assume().
  bool finds_execution(const LaunchShape& shape);
  // Inputs for which a claimed float sum depends on the order of the threads.
  std::optional<Section> order_dependence();
  // Which kinds of float break a claimed maximum or minimum.
  std::optional<Section> breaking_floats();

 private:
  // Floats to draw from; none for the ordinary ones, mixed with edge values as `edges_` says.
  using Pool = std::vector<double>;

  Value draw(const Input& input);
  bool advance(Run& run, uint32_t thread);
  bool solve_inputs(Run& run, uint32_t thread);
  std::optional<Finding> play(Run& run, size_t most_moves, unsigned stickiness);
  std::optional<Finding> find_recurrence(Run& run, const LaunchShape& shape);
  std::optional<Finding> recurrent_set(const Run& run, const LaunchShape& shape, const State& first,
                                       const State& second, size_t stem, size_t length);
  LaunchShape blocks(uint32_t count) const;
  std::string inputs_of(const Run& run) const;
  smt::Theory& theory();

  System& system_;
  Terms& terms_;
  const Deadline& deadline_;
  const bool may_starve_;
  const Wording wording_;
  std::vector<Value> thresholds_;  // the constants that the kernel compares with
  std::optional<smt::Theory> theory_;
  std::mt19937_64 random_;
  Pool pool_;
  unsigned recurrences_tried_ = 0;
  bool edges_ = false, solves_ = false, blocked_ = false;
};

// Follows every interleaving of a small launch, for every input, until an invariant fails or no
// step is left. Throws Undecided if it gets to neither.
std::optional<Finding> search_interleavings(System& system, const LaunchShape& shape, const Deadline& deadline);

}  // namespace warpproof::prove
