// A block that holds an earlier ticket has started, so it is safe to wait for.
#include <cassert>

__device__ volatile int serving;
__device__ int served, next_turn;

__global__ void take_turns() {
  int turn = atomicAdd(&next_turn, 1);
  while (serving != turn) continue;
  __threadfence();
  assert(served++ == turn);
  __threadfence();
  serving = turn + 1;
}

int main() { take_turns<<<3, 1>>>(); }

// expect: check --scheduler cuda => verified
