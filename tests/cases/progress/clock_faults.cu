// A fault that depends on a clock, or on where and on which GPU a thread runs, is still a fault.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated assertion
// expect: check -DFAULT=2 => violated assertion
// expect: check -DFAULT=3 => violated assertion
// expect: check -DFAULT=4 => violated assertion
#include <cassert>

__device__ volatile int flag;

__global__ void wait() {
  const long long start = clock64();
  unsigned warp;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
  if (FAULT == 1) assert(start % 2 == 0);
  if (FAULT == 2) assert(warp == threadIdx.x / 32);
  while (blockIdx.x == 1 && flag == 0)
    if (FAULT == 3 && clock64() - start > 1000) __trap();
  flag = 1;
}

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  if (FAULT == 4) assert(properties.multiProcessorCount == 80);
  wait<<<2, 1>>>();
}
