// A result as one line of JSON. docs/output.md describes the fields.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

constexpr int result_format_version = 1;
constexpr std::string_view record_opening = R"({"format":)";

std::string render_json(const Result& result);

// The same with the test's source, for --save.
std::string render_saved(const Result& result);

// Whether the line is what a killed process leaves: the start of a record, whose braces never close.
bool is_cut_short(std::string_view line);

// Reads a line of either. Proofs, explanations and execution graphs are not restored. Throws InputError.
Result read_json(std::string_view line);

}  // namespace warpproof::cli
