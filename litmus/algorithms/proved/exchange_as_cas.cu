// Counts with an exchange where a compare-and-swap is needed. From three threads on, one can chase
// its own writes for ever, with values that keep rising.
// expect: prove => violated non-termination "recurrent set"
// expect: check => violated non-termination
// expect: check -D BLOCKS=1..3 => violated "right at BLOCKS=1..2; wrong at BLOCKS=3"
#include <warpproof.cuh>

#ifndef BLOCKS
#define BLOCKS 3
#endif

__device__ unsigned count = 0;

__global__ void increment() {
  unsigned expected = *(volatile unsigned*)&count;
  for (;;) {
    unsigned displaced = atomicExch(&count, expected + 1);
    if (displaced == expected) break;
    expected = displaced;
  }
}

int main() { increment<<<BLOCKS, 1>>>(); }
