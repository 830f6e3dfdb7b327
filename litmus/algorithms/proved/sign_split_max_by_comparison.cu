// Splits on `mine < 0`, which is false of negative zero although its sign bit is set.
// expect: prove => violated invariant "negative zero: from"
#include <warpproof.cuh>

__device__ float best = -INFINITY;

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::assume(!isnan(mine));
  warpproof::contributes(&best, mine, warpproof::maximum);
  if (mine < 0) atomicMin((unsigned*)&best, __float_as_uint(mine));
  else atomicMax((int*)&best, __float_as_int(mine));
}

int main() { offer<<<3, 1>>>(); }
