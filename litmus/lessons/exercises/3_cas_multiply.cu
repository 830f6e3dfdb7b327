// An atomic multiplication that sometimes loses a factor. Change only multiply.
#include <cassert>

__device__ int product = 1;

__device__ void multiply(int* cell, int factor) {
  int seen = *(volatile int*)cell;
  int wanted = seen * factor;
  for (int found; (found = atomicCAS(cell, seen, wanted)) != seen;) seen = found;
}

__global__ void multiply_all() { multiply(&product, threadIdx.x + 2); }

int main() {
  multiply_all<<<1, 3>>>();
  int result;
  cudaMemcpyFromSymbol(&result, product, sizeof result);
  assert(result == 2 * 3 * 4);
}

// expect: check => violated assertion
