// What a GPU showed for one test.
#pragma once

#include <cstdint>
#include <string>

namespace warpproof {

struct Hardware {
  std::string skipped{};  // why nothing ran, or ""
  std::string device{}, driver{}, settings{};
  uint64_t seed = 0;
  uint64_t runs = 0, hits = 0, natural_hits = 0, abandoned = 0;
  double seconds = 0;
  bool contradicts_model = false;
};

}  // namespace warpproof
