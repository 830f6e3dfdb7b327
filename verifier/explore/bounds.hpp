// Unknowable integers with known limits, such as the number of multiprocessors. Arithmetic carries the
// limits along, and a comparison that comes out the same between them is decided.
#pragma once

#include <optional>
#include <vector>

#include "verifier/explore/word.hpp"

namespace warpproof::explore {

class Bounds {
 public:
  // Each gives a concrete word, one with limits, or Word::unknowable().
  Word between(__int128_t low, __int128_t high, unsigned width);
  Word compute(Operation operation, Word a, Word b, Word c);
  bool operator==(const Bounds&) const = default;

 private:
  struct Limits {
    __int128_t low, high;
    unsigned width;
    bool operator==(const Limits&) const = default;
  };

  std::optional<Limits> limits_of(Word word, unsigned width, bool is_signed) const;

  std::vector<Limits> limits_;
};

}  // namespace warpproof::explore
