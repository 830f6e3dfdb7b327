// Programs made from the user's, so that the ordinary engines can answer the prover's questions.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/prove/parts.hpp"

namespace warpproof::prove {

Program with_launch_size(Program program, Dim3 grid, Dim3 block);
// main() ends quietly where it would fail an assertion or return an error.
Program without_host_claims(Program program);

// Checks main() with the kernel replaced by one thread that touches the same memory, and leaves
// any value in each cell that `finals` lacks. Returns why that is not verified, or "". It is not if
// main() launches again, or uses the kernel's memory before the kernel has ended.
std::string host_obstacle(Program program, const System& system, const std::map<uint32_t, FinalValue>& finals,
                          const Task& task);

}  // namespace warpproof::prove
