// Among floats with the sign bit set, the smaller has the larger bits, read as unsigned.
#include <warpproof.cuh>

__device__ float least = 100.0f;

__device__ void lower_to(float* cell, float value) {
  if (__float_as_int(value) >= 0) atomicMin((int*)cell, __float_as_int(value));
  else atomicMax((unsigned*)cell, __float_as_uint(value));
}

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::assume(!isnan(mine));
  warpproof::contributes(&least, mine, warpproof::minimum);
  lower_to(&least, mine);
}

int main() { offer<<<1, 2>>>(); }

// expect: check => verified
