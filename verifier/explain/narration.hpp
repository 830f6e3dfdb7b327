// Events, derivations and axioms in words.
#pragma once

#include "verifier/explain/derivation.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explain {

using Paragraphs = std::vector<Section::Paragraph>;

struct Narrator {
  const Program& program;
  const Witness& witness;

  // "the release.gpu write y = 1 (P0, line 11)"
  std::string event(uint32_t event) const;
  // "P0's write y = 1"
  std::string brief(uint32_t event) const;
  // A numbered step for each link, and what the steps add up to.
  void tell(const Derivation& derivation, Paragraphs& out) const;
  // For an execution that is weak although it has no cycle.
  std::string unordered_writes() const;
  // What the derivation of an axiom's failure ends in.
  std::string contradiction(const Derivation& derivation) const;
};

// The axiom as its file states it, under the comment that stands above it there.
void quote_axiom(const cat::Axiom& axiom, Paragraphs& out);

// A copy in which the derivation's links are drawn as `name`.
std::shared_ptr<Witness> highlighted(const Witness& witness, const Derivation& derivation, const std::string& name);

}  // namespace warpproof::explain
