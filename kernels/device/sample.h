// Values for `any`, on the host and in kernels. Uniform bits would almost never be 0, equal to each
// other, or small enough to meet an assumption, so most draws are edge values or small numbers.
#pragma once

#include "kernels/device/tally.h"

namespace warpproof::device {

constexpr u64 sample_integer(u32 kind, u64 bits, u32 width) {
  const u64 sign = 1ULL << (width - 1);
  if (kind == 0) return bits % 5;
  if (kind == 1) return bits % 33 - 16;
  if (kind == 2) return (bits & 4 ? sign : 0) + bits % 4 - 2;
  if (kind == 3) return (1ULL << (bits >> 8) % width) + bits % 3 - 1;
  return bits;
}

constexpr u64 sample_float(u32 kind, u64 bits, u32 width) {
  const u32 fraction = width == 64 ? 52 : 23;
  const u64 sign = 1ULL << (width - 1), unit = 1ULL << fraction;
  const u64 infinity = sign - unit, one = (infinity >> 1) & infinity, either = bits & 1 ? sign : 0;
  const u64 small = (bits >> 1) % 8 == 0 ? 0 : one + (bits >> 4) % 16 * (unit >> 2);
  if (kind == 0) return small;
  if (kind == 1) return either | small;
  if (kind == 2) {
    const u64 edges[] = {0, 1, unit, one, one + fraction * unit + unit, infinity - 1, infinity, infinity | unit >> 1};
    return either | edges[(bits >> 1) % 8];
  }
  if (kind == 3) return either | (one - 16 * unit + (bits >> 1) % (32 * unit));
  return bits;
}

// All the draws of one run share a `style`, which mostly keeps them to one kind of value.
constexpr u64 sample(u64 style, u64 draw, u32 width, bool is_float) {
  constexpr u32 kinds = 5;
  const u64 bits = mix(mix(style) + mix(draw + 1));
  const u32 kind = style % 8 < kinds ? style % 8 : mix(bits) % kinds;
  return (is_float ? sample_float(kind, bits, width) : sample_integer(kind, bits, width)) & ~0ULL >> (64 - width);
}

}  // namespace warpproof::device
