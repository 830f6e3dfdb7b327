// A prefix sum that counts on lock-step. Add __syncwarp(0xf) where it is needed, and nowhere else.
#include <cassert>

__global__ void scan() {
  __shared__ volatile int sums[4];
  int lane = threadIdx.x, sum = 1;
  for (int distance = 1; distance < 4; distance *= 2) {
    sums[lane] = sum;
    if (lane >= distance) sum += sums[lane - distance];
  }
  assert(sum == lane + 1);
}

int main() { scan<<<1, 4>>>(); }

// expect: check => violated
