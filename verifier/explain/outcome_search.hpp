// Finds executions of a litmus test that end in the outcome it asks about: ones that a model
// allows, or else ones that it only just forbids.
#pragma once

#include "verifier/explain/derivation.hpp"
#include "verifier/unfold/execution.hpp"

namespace warpproof::explain {

struct Example {
  std::shared_ptr<Witness> witness;
  std::string outcome;
  std::vector<uint32_t> observed_locations;
};

// An execution with the outcome that breaks `axiom`, and as few others as it can.
struct NearMiss {
  const cat::Axiom* axiom;
  std::shared_ptr<Witness> witness;
  Derivation derivation;
  std::string reversal{};  // if this is the one before with one order reversed: which
};

class OutcomeSearch {
 public:
  OutcomeSearch(const Program& program, const CheckOptions& options, const Deadline& deadline)
      : program_(program), options_(options), deadline_(deadline) {}

  // Throws Undecided if there is none within the loop bounds, and they cut some execution short.
  std::optional<Example> allowed_by(const cat::Model& model);

  // Whether any choice of sources for the reads gives the outcome, with no axiom to obey.
  bool computable(const cat::Model& model) { return find_under(model, {}).has_value(); }

  // For a forbidden outcome: axioms that forbid it together, with none to spare. There are none if
  // no execution computes the outcome's values.
  std::vector<size_t> needed_axioms(const cat::Model& model);
  std::vector<NearMiss> near_misses(const cat::Model& model, const std::vector<size_t>& needed);

 private:
  // `cut`, if given, receives loops that some execution runs past their bounds.
  std::optional<Example> find(const cat::Model& model, std::vector<LoopId>* cut);
  std::optional<Example> find_under(const cat::Model& model, const std::vector<size_t>& axioms);

  const Program& program_;
  const CheckOptions& options_;
  const Deadline& deadline_;
  LoopBounds bounds_;
};

}  // namespace warpproof::explain
