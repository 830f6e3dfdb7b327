// A float minimum that must work for both signs. Change only lower_to; it needs no loop.
#include <warpproof.cuh>

__device__ float least = 100.0f;

__device__ void lower_to(float* cell, float value) { atomicMin((int*)cell, __float_as_int(value)); }

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::assume(!isnan(mine));
  warpproof::contributes(&least, mine, warpproof::minimum);
  lower_to(&least, mine);
}

int main() { offer<<<1, 2>>>(); }

// expect: check => violated invariant
