// Every thread of a block draws a ticket, and the order does not matter to the result.
// expect: check => verified outcomes=1
#include <cassert>

__device__ int next, drawn[64];

__global__ void draw() { drawn[atomicAdd(&next, 1)] = 1; }

int main() {
  draw<<<2, 32>>>();
  int all[64];
  cudaMemcpyFromSymbol(all, drawn, sizeof all);
  for (int one : all) assert(one == 1);
}
