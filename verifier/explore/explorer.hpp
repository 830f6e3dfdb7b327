// The state explorer: every reachable state of a program with concrete inputs, with no loop bound.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explore {

// It has the PTX model and sequential consistency in operational form, and no others.
bool can_explore(const Program& program, const cat::Model& model);

struct OutOfMoves : Undecided {
  using Undecided::Undecided;
};

// Throws Undecided if it cannot cover every execution.
void explore(const Task& task, Result& result, uint64_t max_moves = ~0ULL);

}  // namespace warpproof::explore
