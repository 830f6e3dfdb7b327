// expect: check => verified outcomes=1
#include <cassert>

__device__ float best = -1;

__global__ void maximum() {
  float value = (blockIdx.x * 64 + threadIdx.x) * 37 % 101;
  for (int gap = 16; gap > 0; gap /= 2) value = fmaxf(value, __shfl_xor_sync(~0u, value, gap));
  if (threadIdx.x % 32 != 0) return;
  int seen = atomicOr((int*)&best, 0), assumed;
  do {
    assumed = seen;
    seen = atomicCAS((int*)&best, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (seen != assumed);
}

int main() {
  maximum<<<2, 64>>>();
  float result;
  cudaMemcpyFromSymbol(&result, best, sizeof result);
  assert(result == 100);
}
