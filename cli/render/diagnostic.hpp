// A finding as a compiler would show it: the source underlined, then a column for each thread.
#pragma once

#include "cli/render/palette.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

std::string render_place(const Program& program, const Annotation& place, const Palette& palette);
std::string render_trace(const Program& program, const Witness& witness, const Palette& palette);
std::string render_finding(const Program& program, const Finding& finding, bool is_fault, const Palette& palette);

}  // namespace warpproof::cli
