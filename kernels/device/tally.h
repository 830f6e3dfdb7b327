// Outcomes are counted on the GPU, in a hash table that the host reads once for millions of runs.
// The .h files of this folder are compiled for both sides, and the .cuh files for the GPU alone.
#pragma once

namespace warpproof::device {

using u32 = unsigned;
using u64 = unsigned long long;

constexpr u64 mix(u64 bits) {
  bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 32;
}

// A slot holds an outcome's key, its count, and words that describe one run which had it. The
// extra slot at the end counts what did not fit.
struct Tally {
  enum Word : unsigned char { Key, Count, Example };

  u64 address;
  u32 capacity;  // a power of two
  u32 example_words;

  constexpr u32 slot_words() const { return Example + example_words; }
  constexpr u64 bytes() const { return u64(capacity + 1) * slot_words() * sizeof(u64); }
};

}  // namespace warpproof::device
