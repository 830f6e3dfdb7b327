// No interleaving, and no old value, gives this outcome: each read returns a write that comes later.
// expect: check => violated assertion
// expect: check --engine explore => unknown "load buffering"
#include <cassert>

__device__ volatile int cell[2];
__managed__ int seen[2];

__global__ void cross() {
  seen[blockIdx.x] = cell[blockIdx.x];
  cell[1 - blockIdx.x] = 1;
}

int main() {
  cross<<<2, 1>>>();
  cudaDeviceSynchronize();
  assert(!(seen[0] && seen[1]));
}
