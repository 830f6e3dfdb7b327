// A result as one line of JSON. docs/output.md describes the fields.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

constexpr int result_format_version = 1;

std::string render_json(const Result& result);

}  // namespace warpproof::cli
