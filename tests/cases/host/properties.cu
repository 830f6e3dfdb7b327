// Guards that every GPU passes are passed. Other branches go both ways, and a fault needs a real GPU that shows it.
// expect: check -DCASE=0 --engine z3 => verified
// expect: check -DCASE=1 => violated assertion "RTX 5090"
// expect: check -DCASE=2 => violated assertion "H100"
// expect: check -DCASE=3 => unknown "no example shows it"
// expect: check -DCASE=4 => unknown "no example shows it"
// expect: check -DCASE=5 => unknown "one GPU"
// expect: check -DCASE=6 => verified
#include <cassert>
#include <cstdio>

__global__ void either(int which) { assert(which == 1 || which == 2); }

int main() {
  cudaDeviceProp gpu;
  int major, multiprocessors;
  cudaGetDeviceProperties(&gpu, CASE == 5);
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  if (gpu.major < 7 || major * 10 + gpu.minor < 80 || (gpu.major == 7 && gpu.minor < 5)) exit(1);
  if (multiprocessors <= 0 || gpu.totalGlobalMem < 1 << 20 || gpu.sharedMemPerBlockOptin < 64 << 10) exit(1);
  printf("%d.%d\n", gpu.major, gpu.minor);
  if (CASE > 0 && gpu.major >= 10) either<<<1, 1>>>(CASE == 1 ? 3 : 2);
  if (CASE == 2) assert(gpu.major >= 10);
  if (CASE == 3) assert(gpu.major == major);
  if (CASE == 4) {
    const long long before = clock64();
    assert(clock64() >= before);
  }
}
