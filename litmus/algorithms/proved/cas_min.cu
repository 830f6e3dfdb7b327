// A minimum of doubles by compare-and-swap.
// expect: prove => verified
#include <warpproof.cuh>

__device__ double best = 100;

__global__ void offer() {
  double mine = warpproof::any<double>();
  warpproof::contributes(&best, mine, warpproof::minimum);
  unsigned long long expected, actual = *(volatile unsigned long long*)&best;
  do {
    expected = actual;
    if (!(mine < __longlong_as_double(expected))) return;
    actual = atomicCAS((unsigned long long*)&best, expected, __double_as_longlong(mine));
  } while (actual != expected);
}

int main() { offer<<<3, 1>>>(); }
