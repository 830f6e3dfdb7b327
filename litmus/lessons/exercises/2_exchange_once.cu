// This version does without the loop, and loses value. Mend the kernel and leave the invariant alone.
#include <warpproof.cuh>

__device__ unsigned cell;
__device__ warpproof::Held<unsigned> brought, held;

__global__ void add() {
  warpproof::invariant([] { return cell + warpproof::total(held) == warpproof::total(brought); });
  unsigned value = threadIdx.x + 1;
  warpproof::contributes(&cell, value, warpproof::sum);
  brought = value;
  held = value;
  value += atomicExch(&cell, 0);
  held = value;
  atomicExch(&cell, value);
  held = 0;
}

int main() { add<<<1, 2>>>(); }

// expect: check => violated invariant
