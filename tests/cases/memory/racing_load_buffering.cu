// Accesses that race are not coherent with each other, so each thread can read the other's later store.
// expect: check --allow-races => violated assertion
#include <cassert>

__device__ int cell;
__managed__ int seen[2];

__global__ void cross() {
  seen[blockIdx.x] = *(volatile int*)&cell;
  asm volatile("st.relaxed.cta.u32 [%0], 1;" ::"l"(&cell));
}

int main() {
  cross<<<2, 1>>>();
  cudaDeviceSynchronize();
  assert(!(seen[0] && seen[1]));
}
