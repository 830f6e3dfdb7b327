// Takes a failed compare-and-swap to mean that a larger value won.
// expect: prove => violated invariant "has 2 blocks"
#include <warpproof.cuh>

__device__ float best = -INFINITY;

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::contributes(&best, mine, warpproof::maximum);
  int expected = *(volatile int*)&best;
  if (mine > __int_as_float(expected)) atomicCAS((int*)&best, expected, __float_as_int(mine));
}

int main() { offer<<<3, 1>>>(); }
