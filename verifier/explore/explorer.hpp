// The state explorer: every reachable state of a program with concrete inputs, with no loop bound.
#pragma once

#include <functional>

#include "verifier/check/options.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explore {

// It has the PTX model and sequential consistency in operational form, and no others.
bool can_explore(const Program& program, const cat::Model& model);

// Told now and then how many moves the search has made. Returns true if it has filled in the result by other means.
using Shortcut = std::function<bool(uint64_t moves)>;

// Throws Undecided if it cannot cover every execution.
void explore(const Task& task, Result& result, const Shortcut& shortcut = {});

}  // namespace warpproof::explore
