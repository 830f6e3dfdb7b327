// Seeded random litmus tests, as text.
#pragma once

#include <cstdint>
#include <string>

namespace warpproof::testing {

struct RandomLitmus {
  bool c_dialect = false;  // else PTX
  bool loops = false;
  bool crowd = false;  // four threads that differ only in their constants, and perhaps one more
};

// The test observes every register and location.
std::string random_litmus(uint64_t seed, RandomLitmus kind);

}  // namespace warpproof::testing
