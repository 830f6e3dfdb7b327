// Results in SARIF 2.1.0, which code-review tools show against the source.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

// One test's part of the log, which can be kept without its result.
std::string render_sarif_part(const Result& result);
std::string render_sarif(const std::vector<std::string>& parts);

}  // namespace warpproof::cli
