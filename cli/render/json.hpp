// A result as one line of JSON. docs/output.md describes the fields.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

constexpr int result_format_version = 1;

std::string render_json(const Result& result);

// The same with the test's source, for --save.
std::string render_saved(const Result& result);

// Reads a line of either. Proofs, explanations and execution graphs are not restored. Throws InputError.
Result read_json(std::string_view line);

}  // namespace warpproof::cli
