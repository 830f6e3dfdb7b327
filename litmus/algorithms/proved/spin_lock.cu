// A plain addition under a spin lock, with a fence on each side.
// expect: prove => verified "Needs a fair scheduler"
// expect: prove --scheduler unfair => violated non-termination
#include <warpproof.cuh>

__device__ unsigned total = 0;
__device__ int lock = 0;

__global__ void add() {
  unsigned mine = warpproof::any<unsigned>();
  warpproof::contributes(&total, mine, warpproof::sum);
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  total += mine;
  __threadfence();
  atomicExch(&lock, 0);
}

int main() { add<<<3, 1>>>(); }
