// The fence after taking the lock acquires, and the one before freeing it releases.
#include <cassert>

__device__ int locked, balance;

__global__ void deposit() {
  while (atomicExch(&locked, 1) == 1) continue;
  __threadfence();
  balance += 10;
  __threadfence();
  atomicExch(&locked, 0);
}

int main() {
  deposit<<<2, 1>>>();
  int result;
  cudaMemcpyFromSymbol(&result, balance, sizeof result);
  assert(result == 20);
}

// expect: check => verified
