// Results kept on disk between runs. Any number of processes can share the folder. A cache that
// cannot be read or written only costs time, so neither function reports a failure.
#pragma once

#include <optional>
#include <string>

#include "verifier/support/hash.hpp"

namespace warpproof::cache {

bool is_enabled();
std::optional<std::string> find(Fingerprint key);
void store(Fingerprint key, std::string_view value);

}  // namespace warpproof::cache
