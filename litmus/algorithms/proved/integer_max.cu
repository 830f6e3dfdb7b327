// The integer maximum of floats' bits, with nothing assumed about the floats.
// expect: prove => violated "negative numbers: from" "negative zero: from" "NaN: from"
#include <warpproof.cuh>

__device__ float best = -1;

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::contributes(&best, mine, warpproof::maximum);
  atomicMax((int*)&best, __float_as_int(mine));
}

int main() { offer<<<3, 1>>>(); }
