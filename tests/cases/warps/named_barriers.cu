// One warp produces and another consumes, through two named barriers.
// expect: check => verified
// expect: check -DFORGET_EMPTY => violated
#include <cassert>

__global__ void pipeline() {
  __shared__ int buffer[32];
  const int lane = threadIdx.x % 32;
  for (int round = 0; round < 3; ++round) {
    if (threadIdx.x < 32) {
#ifndef FORGET_EMPTY
      if (round > 0) asm volatile("bar.sync 2, 64;");
#endif
      buffer[lane] = round;
      asm volatile("bar.arrive 1, 64;");
    } else {
      asm volatile("bar.sync 1, 64;");
      assert(buffer[31 - lane] == round);
      if (round < 2) asm volatile("bar.arrive 2, 64;");
    }
  }
}

int main() { pipeline<<<1, 64>>>(); }
