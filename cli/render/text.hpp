// Results for people to read.
#pragma once

#include <array>

#include "cli/render/palette.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

// "allowed" or "forbidden" for `exists`, "holds" or "fails" for a claim; else "".
std::string condition_answer(const Result& result);
// The few words that stand beside a test in a suite.
std::vector<std::string> remarks_on(const Result& result);

std::string render_text(const Result& result, const Palette& palette);
// One line, for a test of a suite.
std::string render_line(const Result& result, const Palette& palette);
std::string render_summary(const std::array<size_t, 4>& by_verdict, double seconds, const Palette& palette);

}  // namespace warpproof::cli
