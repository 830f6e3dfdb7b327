// The prover's entry points. docs/proofs.md describes the method.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/check/subject.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::prove {

struct Script {
  std::string title, text;
};

// `prove`: the kernel's claims for any number of threads, or else the smallest counterexample.
// A proof's obligations go to `certificate`, if there is one.
Result prove(const Subject& subject, const CheckOptions& options, std::vector<Script>* certificate = nullptr);

// An engine for `check`: settles the launch as written, whatever its size, by a proof or by a
// recurrent set. Throws Undecided, after a small share of the time, if it can do neither.
void settle(const Task& task, Result& result);

// Adds what the invariants in `task.program` come to. Throws Undecided if they cannot be decided.
void check_invariants(const Task& task, Result& result);

}  // namespace warpproof::prove
