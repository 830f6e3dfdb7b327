// The lock keeps the threads apart, and still an update is lost. Add two fences.
#include <cassert>

__device__ int locked, balance;

__global__ void deposit() {
  while (atomicExch(&locked, 1) == 1) continue;
  balance += 10;
  atomicExch(&locked, 0);
}

int main() {
  deposit<<<2, 1>>>();
  int result;
  cudaMemcpyFromSymbol(&result, balance, sizeof result);
  assert(result == 20);
}

// expect: check => violated data-race
