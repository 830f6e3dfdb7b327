// Decides formulas over Terms with Z3. No other folder includes Z3's header.
#pragma once

#include <memory>
#include <string>

#include "verifier/semantics/terms.hpp"
#include "verifier/support/deadline.hpp"

namespace warpproof::smt {

class Solver {
 public:
  enum class Floats : uint8_t {
    Exact,
    // A rounding operation starts unconstrained and learns its result for each set of operands
    // that a model gives it. The answers are as exact, and far faster when few values can occur.
    OnDemand,
  };

  Solver(const Terms& terms, Floats floats);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  void require(Value holds);
  void require_any(const std::vector<Value>& alternatives);
  // Values that satisfy `goal` and all that is required. Throws Undecided if Z3 gives up.
  std::optional<Valuation> solve(Value goal, const Deadline& deadline);

  // The two halves of solve(), for a caller with refinements of its own. A proposal may have wrong
  // roundings; the next call says whether it had, and rules them out.
  std::optional<Valuation> propose(const std::vector<Value>& goals, const Deadline& deadline);
  bool correct_roundings(const Valuation& proposal);
  // Teaches the roundings that occur under `values`. Returns whether any was new.
  bool learn_roundings(const Valuation& values);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string z3_version();
void limit_memory(uint64_t bytes);

}  // namespace warpproof::smt
