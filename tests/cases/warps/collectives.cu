// expect: check => verified
// expect: check -DMASK=0xffff => violated barrier-divergence
#include <cassert>

#ifndef MASK
#define MASK 0xffffffff
#endif

__global__ void lanes() {
  const int lane = threadIdx.x;
  assert(__ballot_sync(MASK, lane % 4 == 0) == 0x11111111);
  assert(__all_sync(MASK, lane < 32) && !__any_sync(MASK, lane > 40));
  assert(__match_any_sync(MASK, lane / 16) == (lane < 16 ? 0xffffu : 0xffff0000u));
  assert(__reduce_max_sync(MASK, -lane) == 0 && __reduce_add_sync(MASK, lane) == 496);
  assert(__shfl_up_sync(MASK, lane, 1, 8) == (lane % 8 ? lane - 1 : lane));
  assert(__shfl_sync(MASK, lane * 0.5, 3) == 1.5);
  assert(__syncthreads_count(lane < 5) == 5 && __syncthreads_or(lane == 7) && !__syncthreads_and(lane));
}

int main() { lanes<<<1, 32>>>(); }
