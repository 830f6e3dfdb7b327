// What a memory model cannot tell apart.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof {

inline bool order_alike(const Access& a, const Access& b) {
  const auto ordering = [](const Access& access) {
    return std::tuple(access.order, access.scope, access.proxy, access.alias, access.failure, access.reduction,
                      access.is_volatile);
  };
  return ordering(a) == ordering(b);
}

// Whether every other thread shares the same scopes with this one as with the next.
inline bool placed_like_next(const std::vector<Placement>& threads, uint32_t one) {
  for (uint32_t other = 0; other < threads.size(); ++other)
    if (other != one && other != one + 1 &&
        threads[other].shared_with(threads[one]) != threads[other].shared_with(threads[one + 1]))
      return false;
  return true;
}

}  // namespace warpproof
