#pragma once

#include <cstdint>
#include <cstdlib>
#include <utility>

namespace warpproof::testing {

// The first and last seed of a random test: 1 to `by_default`, or what WARPPROOF_SEEDS=FIRST-LAST says.
inline std::pair<uint64_t, uint64_t> seeds(uint64_t by_default) {
  const char* range = std::getenv("WARPPROOF_SEEDS");
  if (!range) return {1, by_default};
  char* dash = nullptr;
  const uint64_t first = std::strtoull(range, &dash, 10);
  return {first, *dash ? std::strtoull(dash + 1, nullptr, 10) : first};
}

}  // namespace warpproof::testing
