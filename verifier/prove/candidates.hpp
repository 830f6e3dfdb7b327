// Guesses at facts, from the kernel's own conditions and from simple relations between its values.
#pragma once

#include "verifier/prove/argument.hpp"

namespace warpproof::prove {

// The comparisons that a truth value is made of.
std::vector<Value> atoms_of(const Terms& terms, Value condition);

class Candidates {
 public:
  explicit Candidates(Argument& argument);

  void fill(View& view);
  // Predicates over one cell.
  std::vector<Value> about(uint32_t cell) const;

 private:
  // Keeps the order of insertion, so that proofs do not vary.
  struct Pool {
    std::vector<Value> atoms;
    std::set<uint32_t> ids;
  };

  bool add(uint32_t location, Value atom);
  void add_atoms(uint32_t location, Value condition);
  void collect_conditions();
  void carry_forwards(const Transition& step);
  void carry_backwards();
  void pull_back(const Transition& step, Value atom, unsigned steps_left);
  void describe_cell(uint32_t cell);
  void describe_value(uint32_t location, Value value);
  void relate(uint32_t location, Value a, Value b);
  void relate_values(uint32_t location);
  void add_clauses(View& view, uint32_t location, const std::vector<Value>& atoms);

  Argument& argument_;
  System& system_;
  Terms& terms_;
  std::vector<Pool> local_;
  Pool global_;
  std::vector<Operation> orders_;
};

}  // namespace warpproof::prove
