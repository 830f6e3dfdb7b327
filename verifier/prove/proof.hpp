// A proof that a system has no race, fails no claim and terminates.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/prove/parts.hpp"

namespace warpproof::prove {

class Proof {
 public:
  Proof(System& system, Effort effort, const Deadline& deadline)
      : argument(system, effort, deadline), candidates_(argument) {}

  Argument argument;

  // These throw Unproved. The second includes the first.
  void prove_stated_invariants();
  void prove_everything(const CheckOptions& options);

  // After a failure: the step that breaks a stated invariant, if that was the reason.
  std::optional<Section> breach() const;
  // After a success.
  void list_assumptions(Result& result) const;
  // Finds the facts that the proof needs, and tells it.
  Section tell();

 private:
  void prove_no_fault(bool only_unmodelled);
  std::string tell_ordering() const;
  std::vector<std::string> tell_facts() const;
  void tell_conservation(const Conservation& law, Section& section);

  Candidates candidates_;
  std::vector<Conservation> laws_;
  Termination termination_;
  bool breached_ = false;
};

}  // namespace warpproof::prove
