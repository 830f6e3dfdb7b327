// How a run ended, in a form that the explorer and the GPU runner can compare.
#pragma once

#include "verifier/explore/state.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explore {

// For a state whose last phase has ended. `changed` marks the objects worth showing.
Outcome program_outcome(const Program& program, const State& state, const std::vector<bool>& changed);
Outcome kernel_failure_outcome();

std::string global_name(const Program& program, const Memory& memory, uint32_t object);

}  // namespace warpproof::explore
