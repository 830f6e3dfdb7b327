// What to change, as sections of a report: a repair, or the orderings that are not needed.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/cuda/source.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::repair {

// How a repair's title starts. For a litmus test, its last paragraph is the rewritten file.
constexpr std::string_view repair_title = "Repair";

// `under_sc` is the program's result under sequential consistency, if `result` shows anything wrong.
void advise(const Task& task, const cuda::SourceOptions& reading, const Result& under_sc, Result& result);

}  // namespace warpproof::repair
