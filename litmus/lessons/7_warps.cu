// Two lanes of one warp swap values through shared memory, with nothing between the write and the read.
#include <cassert>

__global__ void swap() {
  __shared__ volatile int slot[2];
  int lane = threadIdx.x;
  slot[lane] = 0;
  __syncthreads();
  slot[lane] = 10 + lane;
  assert(slot[1 - lane] == 11 - lane);
}

int main() { swap<<<1, 2>>>(); }

// expect: check => violated assertion
// expect: check --warps lockstep => verified
