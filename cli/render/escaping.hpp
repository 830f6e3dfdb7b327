#pragma once

#include <string>
#include <string_view>

namespace warpproof::cli {

// With U+FFFD for each byte that is not UTF-8, and for each character that XML does not allow.
// One of either would make a reader reject the whole file.
std::string well_formed(std::string_view text);

// The same, fit to stand in an element or between double quotes.
std::string xml_escaped(std::string_view text);

}  // namespace warpproof::cli
