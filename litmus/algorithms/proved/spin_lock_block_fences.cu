// The fences reach only the thread's own block, so two blocks race on the total.
// expect: prove => violated data-race "has 2 blocks"
#include <warpproof.cuh>

__device__ unsigned total = 0;
__device__ int lock = 0;

__global__ void add() {
  unsigned mine = warpproof::any<unsigned>();
  warpproof::contributes(&total, mine, warpproof::sum);
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  total += mine;
  __threadfence_block();
  atomicExch(&lock, 0);
}

int main() { add<<<3, 1>>>(); }
