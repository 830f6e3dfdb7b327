// A float maximum by compare-and-swap. It is right for infinities and NaN too.
// expect: prove => verified "Lock-free"
#include <warpproof.cuh>

__device__ float best = -INFINITY;

__global__ void offer() {
  float mine = warpproof::any<float>();
  warpproof::contributes(&best, mine, warpproof::maximum);
  int expected = *(volatile int*)&best;
  while (mine > __int_as_float(expected)) {
    int actual = atomicCAS((int*)&best, expected, __float_as_int(mine));
    if (actual == expected) break;
    expected = actual;
  }
}

int main() { offer<<<3, 1>>>(); }
