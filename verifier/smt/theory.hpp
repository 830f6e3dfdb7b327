// The logic of proof obligations: Terms, and sums of floats taken as real numbers. Each question
// stands alone, so it can also be written out for another solver.
#pragma once

#include <memory>
#include <string>

#include "verifier/semantics/terms.hpp"
#include "verifier/support/deadline.hpp"

namespace warpproof::smt {

// What is known of an operation that rounds.
enum class Roundings : uint8_t {
  Arbitrary,  // only that it is a function; what holds then holds under IEEE 754, and is found fast
  Ieee,
};

class Theory {
 public:
  explicit Theory(Terms& terms);
  Theory(const Theory&) = delete;
  Theory& operator=(const Theory&) = delete;
  ~Theory();

  // Holds if the two lists of finite floats have one sum as real numbers.
  Value same_real_sum(const std::vector<Value>& left, const std::vector<Value>& right, Format format);
  // Holds if the rounding operation `term` gives the real result. Says nothing of one it cannot express.
  Value gives_real_result(Value term);

  // Starts a question. The rest throw Exhausted if time runs out, and Undecided if Z3 gives up.
  void suppose(const std::vector<Value>& premises, Roundings roundings);
  // Whether `formula` can hold together with the premises. Later questions keep it as a premise.
  bool possible(Value formula, const Deadline& deadline);
  // After `possible` said yes.
  uint64_t value(Value term);
  // Few of `extra` that contradict the premises, or nothing if all of them together do not.
  std::optional<std::vector<size_t>> contradicting(const std::vector<Value>& extra, const Deadline& deadline);

  // Names a variable in scripts. It must come before the variable's first use.
  void name(Value variable, const std::string& text);
  // SMT-LIB commands that end in (check-sat).
  std::string script(const std::vector<Value>& formulas, Roundings roundings);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpproof::smt
