// The cross-report: what the model allows beside what the GPU showed.
#pragma once

#include "cli/render/palette.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

std::string render_hardware(const Result& result, const Palette& palette);

}  // namespace warpproof::cli
