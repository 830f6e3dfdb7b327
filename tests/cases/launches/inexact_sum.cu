// No order of the additions strays far, but some orders do differ from the host's.
// expect: check -DTOLERANCE=0.01f => verified
// expect: check -DTOLERANCE=0 => violated assertion
#include <cassert>
#include <cmath>

__managed__ float total;

__global__ void add() { atomicAdd(&total, 1.0f / (threadIdx.x + 1)); }

int main() {
  add<<<1, 128>>>();
  float expected = 0;
  for (int i = 0; i < 128; ++i) expected += 1.0f / (i + 1);
  cudaDeviceSynchronize();
  assert(fabs(total - expected) <= TOLERANCE);
}
