// Results as one self-contained page.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

std::string render_html(const std::vector<Result>& results);

}  // namespace warpproof::cli
