// The upper lanes have left, so what the lower ones shuffle down from them is undefined.
// expect: check => violated uninitialized-read
#include <cassert>

__global__ void sum() {
  if (threadIdx.x >= 20) return;
  int value = 1;
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_down_sync(~0u, value, gap);
  if (threadIdx.x == 0) assert(value == 20);
}

int main() { sum<<<1, 32>>>(); }
