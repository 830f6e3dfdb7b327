// A maximum by compare-and-swap that compares once, and then only retries.
#include <cassert>

__device__ int best;

__global__ void offer() {
  int mine = threadIdx.x + 1;
  int seen = *(volatile int*)&best;
  if (seen >= mine) return;
  for (int found; (found = atomicCAS(&best, seen, mine)) != seen;) seen = found;
}

int main() {
  offer<<<1, 2>>>();
  int result;
  cudaMemcpyFromSymbol(&result, best, sizeof result);
  assert(result == 2);
}

// expect: check => violated assertion
