// 128-bit fingerprints. Sums of fingerprints stand for multisets.
#pragma once

#include <xxhash.h>

#include <compare>
#include <cstdint>
#include <string_view>

namespace warpproof {

struct Fingerprint {
  uint64_t low = 0, high = 0;

  auto operator<=>(const Fingerprint&) const = default;
  Fingerprint& operator+=(const Fingerprint& other) {
    low += other.low;
    high += other.high;
    return *this;
  }
  Fingerprint& operator-=(const Fingerprint& other) {
    low -= other.low;
    high -= other.high;
    return *this;
  }
  friend size_t hash_value(const Fingerprint& print) { return print.low; }
};

inline Fingerprint fingerprint_bytes(const void* data, size_t size) {
  const XXH128_hash_t hash = XXH3_128bits(data, size);
  return {hash.low64, hash.high64};
}

template <class Contiguous>
Fingerprint fingerprint_all(const Contiguous& items) {
  return fingerprint_bytes(items.data(), items.size() * sizeof(*items.data()));
}

template <class... Words>
Fingerprint fingerprint(Words... words) {
  const uint64_t packed[] = {uint64_t(words)...};
  return fingerprint_bytes(packed, sizeof packed);
}

}  // namespace warpproof
