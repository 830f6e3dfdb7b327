// Why a litmus test's outcome is allowed or forbidden.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explain {

// The test with `exists (outcome)` for its condition. Takes a formula, or an outcome as reports print it.
Program asking_about(const Program& test, std::string outcome);

void explain_outcome(const Task& task, std::vector<Section>& sections);

// A line for each model: its answer, and the axioms behind a "forbidden".
Section compare_models(const Task& task, const std::vector<std::string>& models);

}  // namespace warpproof::explain
