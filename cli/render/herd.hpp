// A litmus test's result as a log that herdtools reads.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

std::string render_herd(const Result& result);

}  // namespace warpproof::cli
