// Z3 puts like threads in order and bounds their sums. Neither may hide a fault that needs the last
// thread to go first, or the largest sum that can be read.
// expect: check --engine z3 -DFAULT=0 => verified
// expect: check --engine z3 -DFAULT=1 => violated assertion
// expect: check --engine z3 -DFAULT=2 => violated assertion
#include <cassert>

__managed__ unsigned cell, seen[4];

__global__ void add() { seen[blockIdx.x] = atomicAdd(&cell, 100 + blockIdx.x); }

int main() {
  add<<<4, 1>>>();
  cudaDeviceSynchronize();
  assert(cell == 406);
  assert(FAULT != 1 || seen[3] != 0 || seen[2] != 103);
  assert(FAULT != 2 || seen[0] != 306);
}
