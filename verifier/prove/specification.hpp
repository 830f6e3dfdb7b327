// How `invariant` stands in a kernel's code: as a branch that no thread takes, whose body computes
// the predicate. Only this folder reads it; every other engine gets the program without it.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof::prove {

// The detail of an Opcode::Invariant.
enum class Specification : uint8_t {
  Enter,       // result = whether this is the branch that states an invariant
  Claim,       // the invariant is a
  Read,        // result = the value that Opcode::Hold last gave to the name at address a
  EachThread,  // the code up to one of the following is computed for every thread
  Total,       // result = the sum of a over all threads
  Count,
  All,
};

bool states_invariants(const Program& program);
Program without_invariants(Program program);

}  // namespace warpproof::prove
