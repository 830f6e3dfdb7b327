#pragma once

#include "cli/render/drawing.hpp"

namespace warpproof::cli {

// An element for the page, which supplies cli/page/graph.css.
std::string render_svg(const Drawing& drawing);
// The same with its style inside.
std::string render_svg_file(const Drawing& drawing);

}  // namespace warpproof::cli
