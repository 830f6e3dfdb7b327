// A float maximum from integer atomics. The bits of negative floats are in reverse order, so those
// take the unsigned minimum.
// expect: prove => verified "Wait-free"
#include <warpproof.cuh>

__device__ float best = -INFINITY;

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::assume(!isnan(mine));
  warpproof::contributes(&best, mine, warpproof::maximum);
  if (signbit(mine)) atomicMin((unsigned*)&best, __float_as_uint(mine));
  else atomicMax((int*)&best, __float_as_int(mine));
}

int main() { offer<<<3, 1>>>(); }
