// Each attempt computes its product from the value that it expects.
#include <cassert>

__device__ int product = 1;

__device__ void multiply(int* cell, int factor) {
  int seen = *(volatile int*)cell;
  for (int found; (found = atomicCAS(cell, seen, seen * factor)) != seen;) seen = found;
}

__global__ void multiply_all() { multiply(&product, threadIdx.x + 2); }

int main() {
  multiply_all<<<1, 3>>>();
  int result;
  cudaMemcpyFromSymbol(&result, product, sizeof result);
  assert(result == 2 * 3 * 4);
}

// expect: check => verified
