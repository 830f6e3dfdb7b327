// Every kind of contribution, on sampled inputs. With -DSIGN=1 a negative float breaks the maximum.
// expect: check -DSIGN=1 => violated
#include <warpproof.cuh>

__device__ unsigned long long sum = 5;
__device__ int least = 9, common = -1, parity;
__device__ float best = -0.5f, mass = 1;

__global__ void fold(int shared_input) {
  const int value = warpproof::any<int>();
  warpproof::contributes(&sum, value, warpproof::sum);
  warpproof::contributes(&least, value, warpproof::minimum);
  warpproof::contributes(&common, value, warpproof::bit_and);
  warpproof::contributes(&parity, shared_input, warpproof::bit_xor);
  atomicAdd(&sum, value);
  atomicMin(&least, value);
  atomicAnd(&common, value);
  atomicXor(&parity, shared_input);

  const float real = warpproof::any<float>();
  warpproof::assume(real > -8 && real < 8);
#ifndef SIGN
  warpproof::assume(real > 0);
#endif
  warpproof::contributes(&best, real, warpproof::maximum);
  warpproof::contributes(&mass, real, warpproof::sum);
  atomicMax((int*)&best, __float_as_int(real));
  atomicAdd(&mass, real);
}

int main() { fold<<<1, 2>>>(warpproof::any<int>()); }
