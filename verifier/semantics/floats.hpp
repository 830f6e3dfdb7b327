// IEEE 754 arithmetic on encodings, for every format and rounding mode that PTX has.
#pragma once

#include "verifier/semantics/operation.hpp"

namespace warpproof {

struct FloatLayout {
  unsigned exponent_bits, fraction_bits;

  constexpr unsigned width() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr uint64_t sign() const { return 1ULL << (width() - 1); }
  constexpr uint64_t infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  constexpr uint64_t one() const { return uint64_t(bias()) << fraction_bits; }
  // The NaN that NVIDIA GPUs produce.
  constexpr uint64_t nan() const { return width() == 64 ? 0xfff8000000000000 : sign() - 1; }
};

constexpr FloatLayout layout_of(Format format) {
  constexpr FloatLayout layouts[] = {{8, 23}, {11, 52}, {5, 10}, {8, 7}};
  return layouts[unsigned(format)];
}

// Encodings in order of value, with +0 at position 0 and -0 just below.
constexpr int64_t position_of(uint64_t bits, FloatLayout layout) {
  return bits & layout.sign() ? ~int64_t(bits ^ layout.sign()) : int64_t(bits);
}
constexpr uint64_t bits_at(int64_t position, FloatLayout layout) {
  return position < 0 ? uint64_t(~position) | layout.sign() : position;
}

long double decode(uint64_t bits, Format format);
uint64_t encode(long double value, Format format, Rounding rounding = Rounding::Nearest);

uint64_t evaluate_float(Operation operation, uint64_t a, uint64_t b, uint64_t c);

}  // namespace warpproof
