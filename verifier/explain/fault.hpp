// Why a checked counterexample goes wrong.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/check/subject.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::explain {

// `under_sc` is the same program's result under sequential consistency. The finding's graph gains
// the edges that the explanation follows.
Section explain_finding(const Task& task, Finding& finding, const Result& under_sc);

// Whether the fault goes away with lock-step warps, a fair scheduler or races accepted.
std::optional<Section> explain_conditions(const Task& task, const Subject& subject, const Result& result);

}  // namespace warpproof::explain
