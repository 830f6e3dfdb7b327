// A float maximum by compare-and-swap. A failed swap returns the value that beat it, and the loop
// asks again whether its own value is still the larger.
//
// expect: check => verified terminates=true
// expect: check --engine z3 => verified
#include <cassert>

__device__ float best;

__device__ void raise(float* cell, float value) {
  int seen = *(volatile int*)cell;
  while (__int_as_float(seen) < value) {
    int found = atomicCAS((int*)cell, seen, __float_as_int(value));
    if (found == seen) return;
    seen = found;
  }
}

__global__ void offer() { raise(&best, 1.0f + blockIdx.x); }

int main() {
  offer<<<3, 1>>>();
  float result;
  cudaMemcpyFromSymbol(&result, best, sizeof result);
  assert(result == 3.0f);
}
