// Folds what threads pass to `contributes`, and compares that with the cell when the kernel has ended.
#pragma once

#include "kernels/device/program.h"

namespace warpproof::device {

enum class Fold : u32 { add, max, min, And, Or, Xor };

// Claim::kind. Contributions of different kinds to one cell leave it `mixed`, and unchecked.
template <class T>
constexpr u32 type_code = (sizeof(T) == 8) | (T(-1) < T(0)) << 1 | (T(0.5) > T(0)) << 2;
constexpr u32 kind_of(Fold fold, u32 type) { return 1 + (u32(fold) << 3 | type); }
constexpr u32 mixed = ~0U;

// Chosen so that 0 is neutral, the extremes become an unsigned maximum, and `and` becomes `or`.
template <class T>
u64 encoded(Fold fold, T value) {
  constexpr u64 sign = 1ULL << 63;
  const bool ordered = fold == Fold::max || fold == Fold::min;
  u64 bits = u64(value) ^ (ordered && T(-1) < T(0) ? sign : 0);
  if constexpr (type_code<T> & 4) {
    if (value != value) return 0;
    bits = __double_as_longlong(value == 0 ? 0.0 : double(value));
    bits = bits & sign ? ~bits : bits | sign;
  }
  return fold == Fold::min || fold == Fold::And ? ~bits : bits;
}

template <class T>
void contribute(Claim& claim, Fold fold, T value) {
  const u32 kind = kind_of(fold, type_code<T>), earlier = atomicCAS(&claim.kind, 0, kind);
  if (earlier && earlier != kind) atomicExch(&claim.kind, mixed);
  if (fold == Fold::add && type_code<T> & 4) {
    atomicAdd(&claim.count, 1);
    atomicAdd((double*)&claim.folded, double(value));
    atomicAdd(&claim.magnitude, fabs(double(value)));
    return;
  }
  const u64 bits = encoded(fold, value);
  if (fold == Fold::add) atomicAdd(&claim.folded, bits);
  else if (fold == Fold::max || fold == Fold::min) atomicMax(&claim.folded, bits);
  else if (fold == Fold::Xor) atomicXor(&claim.folded, bits);
  else atomicOr(&claim.folded, bits);
}

// Each of n additions, in the kernel and in the fold, errs by at most half an ulp of the sum of the
// magnitudes, or flushes subnormal numbers. A sum that may have overflowed claims nothing.
template <class T>
bool sum_holds(const Claim& claim, T before, T after) {
  constexpr bool wide = sizeof(T) == 8;
  const double magnitude = claim.magnitude + fabs(double(before));
  if (!(magnitude < (wide ? 0x1p1023 : 0x1p127))) return true;
  const double bound =
      2.0 * (claim.count + 1) * (magnitude * (wide ? 0x1p-52 : 0x1p-23) + (wide ? 0x1p-1022 : 0x1p-126));
  return fabs(double(after) - (before + __longlong_as_double(claim.folded))) <= bound;
}

template <class T>
bool holds_as(const Claim& claim, const void* initial, const void* final) {
  const Fold fold = Fold((claim.kind - 1) >> 3);
  const T before = *(const T*)initial, after = *(const T*) final;
  if (fold == Fold::add && type_code<T> & 4) return sum_holds(claim, before, after);
  const u64 start = encoded(fold, before), end = encoded(fold, after);
  if (fold == Fold::max || fold == Fold::min) return end == max(start, claim.folded);
  const u64 expected = fold == Fold::add   ? start + claim.folded
                       : fold == Fold::Xor ? start ^ claim.folded
                                           : start | claim.folded;
  return (expected ^ end) << (64 - 8 * sizeof(T)) == 0;
}

inline bool holds(const Claim& claim, const void* initial, const void* final) {
  if (claim.kind == 0 || claim.kind == mixed) return true;
  switch ((claim.kind - 1) & 7) {
    case type_code<int>: return holds_as<int>(claim, initial, final);
    case type_code<u32>: return holds_as<u32>(claim, initial, final);
    case type_code<long long>: return holds_as<long long>(claim, initial, final);
    case type_code<u64>: return holds_as<u64>(claim, initial, final);
    case type_code<float>: return holds_as<float>(claim, initial, final);
    default: return holds_as<double>(claim, initial, final);
  }
}

}  // namespace warpproof::device
