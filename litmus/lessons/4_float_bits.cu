// A float maximum by the integer atomicMax, for any two values from LOWEST to 100.
#include <warpproof.cuh>

#ifndef LOWEST
#define LOWEST -100.0f
#endif

__device__ float best = LOWEST;

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::assume(mine >= LOWEST && mine <= 100.0f);
  warpproof::contributes(&best, mine, warpproof::maximum);
  atomicMax((int*)&best, __float_as_int(mine));
}

int main() { offer<<<1, 2>>>(); }

// expect: check -DLOWEST=0.0f => verified
// expect: explain => violated invariant "the wrong way round"
