// Computes a model's relations on a graph, lazily, and keeps each until an input changes. On a
// graph with open choices it gives bounds, which hold for every way of completing them.
#pragma once

#include "verifier/cat/model.hpp"

namespace warpproof::cat {

class Evaluator {
 public:
  Evaluator(const Model& model, const Graph& graph);

  void changed(Choice choice) { invalidate(input_of(choice)); }
  void events_changed() { invalidate(~0ULL); }
  void certain_changed();

  const Relation& value(NodeId node, Bound bound = Lower);
  // With Lower: it fails however the choices are completed. With Upper: it might.
  bool fails(const Axiom& axiom, Bound bound = Lower);
  const Axiom* failed_axiom();

  // Axioms that failed_axiom() passes over, as bits by index. The 65th and later are always tested.
  uint64_t settled = 0;
  // Adds those that hold however the choices are completed.
  void settle_axioms();

 private:
  void invalidate(Inputs inputs, unsigned bounds = 3);
  void compute(const Node& node, Bound bound, Relation& result);
  void compute_primitive(const Primitive& primitive, Bound bound, Relation& result);
  void solve(uint32_t group, Bound bound);

  const Model& model_;
  const Graph& graph_;
  std::vector<std::array<Relation, 2>> values_;
  std::vector<Inputs> inputs_;
  std::vector<uint8_t> valid_;  // a bit for each bound
  Relation masked_;
  Inputs open_ = 0;
  size_t last_failed_ = 0;
};

}  // namespace warpproof::cat
