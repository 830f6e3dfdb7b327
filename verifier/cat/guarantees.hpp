// What a model's axioms say about one location alone, read off their structure. An engine may build
// these facts into its search, since every consistent execution has them.
#pragma once

#include "verifier/cat/evaluator.hpp"

namespace warpproof::cat {

class Guarantees {
 public:
  // `bounds` evaluates `graph` with every choice open.
  Guarantees(const Model& model, const Graph& graph, Evaluator& bounds);

  // Of one location's accesses, a subset that behaves as if the threads took turns: the writes are
  // totally ordered, that order and the reads agree with program order, and atomics are indivisible.
  // It holds every write and every atomic, or else is empty. Initial writes are left out.
  std::vector<uint32_t> sequential(const std::vector<uint32_t>& accesses) const;

 private:
  enum Base : uint8_t { ReadsFrom, Coherence, FromRead };
  // The pairs for which an edge of each base relation is sure to be in one acyclic relation.
  struct Acyclic {
    std::array<Relation, 3> holding;
    const Relation* always;
  };
  // Likewise for a relation "rmw & (first; second)" that must be empty.
  struct Atomicity {
    const Relation* pairs;
    Relation first, second;
  };

  bool is(NodeId node, Base base) const;
  Relation holding(NodeId node, Base base);
  void examine(const Axiom& axiom);
  bool agree(const Acyclic& axiom, uint32_t a, uint32_t b) const;
  bool indivisible(uint32_t write, const std::vector<uint32_t>& writes) const;

  const Model& model_;
  const Graph& graph_;
  Evaluator& bounds_;
  std::vector<Acyclic> acyclic_;
  std::vector<Atomicity> atomicity_;
  Relation ordered_writes_;
  unsigned visits_ = 0;
};

}  // namespace warpproof::cat
