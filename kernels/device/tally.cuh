// Counts outcomes in shared memory, and adds the totals to a Tally when the block ends.
#pragma once

#include "kernels/device/tally.h"

namespace warpproof::device {

struct BlockTally {
  static constexpr u32 size = 256, local_probes = 4, global_probes = 32;

  u64 keys[size];
  u64* slots[size];
  u32 counts[size];

  void begin() {
    for (u32 i = threadIdx.x; i < size; i += blockDim.x) keys[i] = counts[i] = 0;
    __syncthreads();
  }

  // `describe` fills in the example, if this is the first run with the key.
  template <class Describe>
  void count(const Tally& tally, u64 key, Describe describe) {
    key |= 1ULL << 63;
    for (u32 probe = 0; probe < local_probes; ++probe) {
      const u32 i = (key + probe) % size;
      u64 found = *(volatile u64*)&keys[i];
      if (found == 0 && (found = atomicCAS(&keys[i], 0, key)) == 0) slots[i] = slot_of(tally, key, describe);
      if (found == 0 || found == key) return void(atomicAdd(&counts[i], 1));
    }
    atomicAdd(slot_of(tally, key, describe) + Tally::Count, 1);
  }

  void end() {
    __syncthreads();
    for (u32 i = threadIdx.x; i < size; i += blockDim.x)
      if (counts[i]) atomicAdd(slots[i] + Tally::Count, u64(counts[i]));
  }

  template <class Describe>
  static u64* slot_of(const Tally& tally, u64 key, Describe describe) {
#pragma unroll 1
    for (u32 probe = 0; probe < global_probes; ++probe) {
      u64* slot = (u64*)tally.address + ((key + probe) & (tally.capacity - 1)) * tally.slot_words();
      u64 found = *(volatile u64*)slot;
      if (found == 0 && (found = atomicCAS(slot, 0, key)) == 0) describe(slot + Tally::Example);
      if (found == 0 || found == key) return slot;
    }
    return (u64*)tally.address + u64(tally.capacity) * tally.slot_words();
  }
};

}  // namespace warpproof::device
