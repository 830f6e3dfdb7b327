// Completes a graph whose reads have their sources: chooses coherence and the order of fence.sc,
// a pair at a time, and drops a choice as soon as the model's bounds rule it out.
#pragma once

#include <functional>

#include "verifier/cat/evaluator.hpp"

namespace warpproof {

class OrderSearch {
 public:
  OrderSearch(const cat::Model& model, Graph& graph, cat::Evaluator& evaluator, std::function<void()> on_step)
      : model_(model), graph_(graph), evaluator_(evaluator), on_step_(std::move(on_step)) {}

  // Call when the events present have changed.
  void prepare();
  // Whether some completion is consistent, has no write after those in `last`, and raises `flag`
  // if one is given. The graph then holds it. `forced` is a transitive part of coherence, or null.
  bool complete(const Relation* forced, const std::vector<uint32_t>& last, const cat::Axiom* flag);
  // Opens every choice of order that `forced` leaves.
  void start(const Relation* forced);

 private:
  struct Pair {
    Choice choice;
    uint32_t a, b;
  };

  bool order(Choice choice, uint32_t first, uint32_t second);
  bool is_open(const Pair& pair) const;
  bool search(size_t next, const cat::Axiom* flag);

  const cat::Model& model_;
  Graph& graph_;
  cat::Evaluator& evaluator_;
  std::function<void()> on_step_;
  std::vector<Pair> pairs_;
  Relation initial_first_, write_pairs_, fence_pairs_;
  std::vector<std::array<Relation, 2>> saved_;
};

}  // namespace warpproof
