// Concrete bits that know which of them are undefined. Using those is a fault only once they decide something.
#pragma once

#include "verifier/semantics/update.hpp"

namespace warpproof::explore {

struct Word {
  // Under poison, each byte of `bits` says why: 0 was never initialised, bit 1 or 7 stands for an
  // approximate result or an input that has not been chosen, and the rest depends on a clock or on the kind of GPU.
  uint64_t bits = 0;
  uint64_t poison = 0;

  static Word undefined(unsigned width) { return {0, low_bits(width)}; }
  static Word unknowable() { return {0x0101010101010101, ~0ULL}; }
  static Word approximate() { return {0x0202020202020202, ~0ULL}; }
  bool is_approximate() const { return bits & poison & 0x8282828282828282; }
  bool is_unknowable() const { return bits & poison && !is_approximate(); }
  Word part(unsigned byte, unsigned bytes) const {
    return {bits >> 8 * byte & low_bits(8 * bytes), poison >> 8 * byte & low_bits(8 * bytes)};
  }
  Word with(unsigned byte, unsigned bytes, Word part) const {
    const uint64_t kept = ~(low_bits(8 * bytes) << 8 * byte);
    return {(bits & kept) | part.bits << 8 * byte, (poison & kept) | part.poison << 8 * byte};
  }
  bool operator==(const Word&) const = default;
};

Word compute_poisoned(Operation operation, Word a, Word b, Word c);

inline Word compute(Operation operation, Word a, Word b, Word c) {
  if (a.poison | b.poison | c.poison) return compute_poisoned(operation, a, b, c);
  return {evaluate(operation, a.bits, b.bits, c.bits)};
}

Word updated(Update update, Format format, unsigned width, Word old, Word a, Word b = {});

}  // namespace warpproof::explore
