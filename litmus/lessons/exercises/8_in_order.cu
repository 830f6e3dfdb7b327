// Blocks take turns by index, which CUDA does not start them by. Make it end under --scheduler cuda.
#include <cassert>

__device__ volatile int serving;
__device__ int served;

__global__ void take_turns() {
  int turn = blockIdx.x;
  while (serving != turn) continue;
  __threadfence();
  assert(served++ == turn);
  __threadfence();
  serving = turn + 1;
}

int main() { take_turns<<<3, 1>>>(); }

// expect: check --scheduler cuda => violated non-termination
