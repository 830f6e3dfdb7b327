// Computes the new value once, so a retry stores a sum that is out of date.
// expect: prove => violated invariant "has 2 blocks"
#include <warpproof.cuh>

__device__ unsigned total = 0;

__global__ void add() {
  unsigned mine = warpproof::any<unsigned>();
  warpproof::contributes(&total, mine, warpproof::sum);
  unsigned expected, actual = *(volatile unsigned*)&total;
  unsigned next = actual + mine;
  do {
    expected = actual;
    actual = atomicCAS(&total, expected, next);
  } while (actual != expected);
}

int main() { add<<<3, 1>>>(); }
