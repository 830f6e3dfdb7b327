// Why a pair of events is in one of a model's relations: the shortest chain of primitive edges
// that the .cat definitions accept, and the definitions that it passes through.
#pragma once

#include "verifier/cat/model.hpp"

namespace warpproof::explain {

// The yardstick for "no interleaving gives it".
const cat::Model& sc_model();

struct Derivation {
  struct Link {
    uint32_t from, to;
    std::string relation;    // a primitive, `fr`, or a definition that is no path
    bool backwards = false;  // the relation holds from `to` to `from`
  };
  // Links `first` to `last` put their two ends in each of these definitions, the innermost first.
  struct Span {
    size_t first, last;
    std::vector<std::string> names;
  };

  uint32_t from = 0, to = 0;
  std::vector<Link> links{};
  std::vector<Span> spans{};
  // For an `empty` axiom: a relation that also holds between the ends, or one that should and does not.
  std::string also{}, lacks{};
};

// Both give nothing if there is no such chain, or the graph is too large for one to be readable.
std::optional<Derivation> derive_failure(const cat::Model& model, const Graph& graph, const cat::Axiom& axiom);
std::optional<Derivation> derive_pair(const cat::Model& model, const Graph& graph, cat::NodeId relation, uint32_t from,
                                      uint32_t to);

}  // namespace warpproof::explain
