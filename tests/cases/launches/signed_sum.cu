// expect: check => verified outcomes=1
#include <cassert>

__managed__ float total;

__global__ void add() { atomicAdd(&total, int(threadIdx.x) - 100); }

int main() {
  add<<<1, 256>>>();
  cudaDeviceSynchronize();
  assert(total == 255 * 128 - 256 * 100);
}
