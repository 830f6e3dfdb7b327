#pragma once

#include "cli/render/drawing.hpp"

namespace warpproof::cli {

// A graph in Graphviz's language.
std::string render_dot(const Drawing& drawing);

}  // namespace warpproof::cli
