// One execution of an unfolding, and the interface of the engines that search for them.
#pragma once

#include <functional>

#include "verifier/cat/evaluator.hpp"
#include "verifier/unfold/unfolding.hpp"

namespace warpproof {

struct Execution {
  Graph graph;
  Valuation values;
};

// Sets what follows from the values: the events present, and barrier and dependency edges.
// `dependencies` is Unfolding::possible_dependencies(), or has no size if the model needs none.
void derive_relations(Unfolding& unfolding, const Valuation& values, const Relation& dependencies, Graph& graph);

// Replays the execution with no solver: every read must return its source's value, and the graph
// must pass the model. Throws std::logic_error otherwise.
void validate(Unfolding& unfolding, const cat::Model& model, const Execution& execution, Value goal);

std::shared_ptr<Witness> make_witness(const Program& program, const Unfolding& unfolding, const Execution& execution);

class Finder {
 public:
  Finder() = default;
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  virtual ~Finder() = default;

  // A consistent execution in which `goal` holds and `flag`, if given, is raised.
  virtual std::optional<Execution> find(Value goal, const cat::Axiom* flag = nullptr) = 0;
  // The distinct values of the unfolding's observed terms over such executions.
  virtual std::vector<std::vector<uint64_t>> outcomes(Value goal) = 0;
  // Holds when a read returns what a shared location held before it was initialised.
  virtual Value reads_undefined() { return truth(false); }
};

}  // namespace warpproof
