#pragma once

#include <string>
#include <string_view>

namespace warpproof::cli {

// The text as raw DEFLATE in base 64 with no padding, both of which a browser can undo.
std::string packed(std::string_view text);

}  // namespace warpproof::cli
