// Addition by compare-and-swap, the pattern for any update that has no atomic of its own.
// expect: prove => verified "Lock-free"
#include <warpproof.cuh>

__device__ unsigned total = 0;

__global__ void add() {
  unsigned mine = warpproof::any<unsigned>();
  warpproof::contributes(&total, mine, warpproof::sum);
  unsigned expected, actual = *(volatile unsigned*)&total;
  do {
    expected = actual;
    actual = atomicCAS(&total, expected, expected + mine);
  } while (actual != expected);
}

int main() { add<<<3, 1>>>(); }
