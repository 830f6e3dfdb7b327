#include <cassert>
#include <warpproof.cuh>

__managed__ int total;

__global__ void count() {
#ifdef PLAIN
  ++total;
#else
  atomicAdd(&total, 1);
#endif
}

int main() {
  count<<<2, 2>>>();
  cudaDeviceSynchronize();
  assert(total == 4);
}
