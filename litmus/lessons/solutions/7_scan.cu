// One __syncwarp lets the writes land before the reads, and one lets the reads end before the next writes.
#include <cassert>

__global__ void scan() {
  __shared__ volatile int sums[4];
  int lane = threadIdx.x, sum = 1;
  for (int distance = 1; distance < 4; distance *= 2) {
    sums[lane] = sum;
    __syncwarp(0xf);
    if (lane >= distance) sum += sums[lane - distance];
    __syncwarp(0xf);
  }
  assert(sum == lane + 1);
}

int main() { scan<<<1, 4>>>(); }

// expect: check => verified
