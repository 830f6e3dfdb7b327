// Checks a program on its unfolding, unrolling loops further until none is cut short.
#pragma once

#include "verifier/unfold/execution.hpp"

namespace warpproof {

using MakeFinder = std::function<std::unique_ptr<Finder>(Unfolding&)>;

// Fills in `result`, and throws Undecided if it cannot finish.
void check_bounded(const Task& task, const MakeFinder& make_finder, Result& result);

}  // namespace warpproof
