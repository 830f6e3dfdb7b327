// Keeps the odd inputs, with one atomic for each group of lanes that happens to be converged. However
// the lanes converge, the slots are distinct and leave no gaps. With CAPACITY=3 the output is too small.
//
// expect: check => verified
// expect: check -DCAPACITY=3 => violated out-of-bounds
#include <cassert>

#ifndef CAPACITY
#define CAPACITY 4
#endif

__device__ int kept, slots[CAPACITY];

__device__ int take_slot() {
  const unsigned group = __activemask();
  const int leader = __ffs(group) - 1, lane = threadIdx.x % 32;
  int first = 0;
  if (lane == leader) first = atomicAdd(&kept, __popc(group));
  return __shfl_sync(group, first, leader) + __popc(group & ((1u << lane) - 1));
}

__global__ void keep_odd() {
  if (threadIdx.x % 2 == 1) slots[take_slot()] = 1 << threadIdx.x;
}

int main() {
  keep_odd<<<1, 8>>>();
  int count, found[CAPACITY], all = 0;
  cudaMemcpyFromSymbol(&count, kept, sizeof count);
  cudaMemcpyFromSymbol(found, slots, sizeof found);
  for (int bit : found) all |= bit;
  assert(count == 4 && all == 0b10101010);
}
