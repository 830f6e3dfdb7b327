// Concrete bits that know which of them are undefined. Using those is a fault only once they decide something.
#pragma once

#include "verifier/semantics/update.hpp"

namespace warpproof::explore {

struct Word {
  uint64_t bits = 0;  // 0 wherever `poison` is set
  uint64_t poison = 0;

  static Word undefined(unsigned width) { return {0, low_bits(width)}; }
  Word part(unsigned byte, unsigned bytes) const {
    return {bits >> 8 * byte & low_bits(8 * bytes), poison >> 8 * byte & low_bits(8 * bytes)};
  }
  Word with(unsigned byte, unsigned bytes, Word part) const {
    const uint64_t kept = ~(low_bits(8 * bytes) << 8 * byte);
    return {(bits & kept) | part.bits << 8 * byte, (poison & kept) | part.poison << 8 * byte};
  }
  bool operator==(const Word&) const = default;
};

uint64_t poison_of(Operation operation, Word a, Word b, Word c);

inline Word compute(Operation operation, Word a, Word b, Word c) {
  const uint64_t bits = evaluate(operation, a.bits, b.bits, c.bits);
  if ((a.poison | b.poison | c.poison) == 0) return {bits};
  const uint64_t poison = poison_of(operation, a, b, c);
  return {bits & ~poison, poison};
}

Word updated(Update update, Format format, unsigned width, Word old, Word a, Word b = {});

}  // namespace warpproof::explore
