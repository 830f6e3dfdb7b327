// The maximum with its comparison outside the loop: after a failed swap, a smaller value can
// overwrite the larger one that beat it.
//
// expect: check => violated assertion
// expect: check --engine z3 => violated assertion
#include <cassert>

__device__ float best;

__device__ void raise(float* cell, float value) {
  int seen = *(volatile int*)cell;
  if (__int_as_float(seen) >= value) return;
  for (;;) {
    int found = atomicCAS((int*)cell, seen, __float_as_int(value));
    if (found == seen) return;
    seen = found;
  }
}

__global__ void offer() { raise(&best, 1.0f + blockIdx.x); }

int main() {
  offer<<<2, 1>>>();
  float result;
  cudaMemcpyFromSymbol(&result, best, sizeof result);
  assert(result == 2.0f);
}
