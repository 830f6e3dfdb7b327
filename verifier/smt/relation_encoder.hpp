// A memory model's relations as formulas over the choices of an execution. A pair's formula says
// whether it is related given that both events happen, so what the program fixes stays constant.
#pragma once

#include "verifier/smt/seating.hpp"
#include "verifier/unfold/execution.hpp"

namespace warpproof::smt {

class RelationEncoder {
 public:
  using Choices = std::function<Value(Choice, uint32_t, uint32_t)>;
  // For an atomic's read and another read: a formula for (rmw; rf)+, if the engine has a direct one.
  using Chains = std::function<std::optional<Value>(uint32_t, uint32_t)>;

  // `bounds` is the graph of every event that may happen, with every choice open.
  RelationEncoder(const Task& task, Unfolding& unfolding, const Seating& seating, const Graph& bounds, Solver& solver,
                  Choices choices, Chains chains);

  // The ways in which the axiom's relation can fail its test.
  std::vector<Value> failures(const cat::Axiom& axiom);

 private:
  using Matrix = std::vector<std::map<uint32_t, Value>>;

  Value edge(cat::NodeId node, uint32_t from, uint32_t to);
  Value derive(cat::NodeId id, uint32_t from, uint32_t to);
  Value happens(uint32_t event) const { return details_[event].guard; }
  bool is_chain_step(cat::NodeId id, uint32_t location);
  Matrix matrix(cat::NodeId node);
  const Matrix& closure(cat::NodeId node);
  std::vector<Value> cycles(cat::NodeId node);

  const Task& task_;
  Unfolding& unfolding_;
  const std::vector<Unfolding::Details>& details_;
  Terms& terms_;
  cat::Evaluator bounds_;
  Solver& solver_;
  Choices choices_;
  Chains chains_;
  std::map<std::pair<cat::NodeId, uint32_t>, bool> chain_nodes_;
  boost::unordered_flat_map<std::array<uint32_t, 3>, Value> edges_;
  std::map<cat::NodeId, Matrix> closures_;
  std::vector<std::array<uint32_t, 3>> undefined_recursions_;
};

}  // namespace warpproof::smt
