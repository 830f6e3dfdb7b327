// Adds with exchanges alone. Whatever is not in the cell is in some thread's hands.
#include <warpproof.cuh>

__device__ unsigned cell;
__device__ warpproof::Held<unsigned> brought, held;

__global__ void add() {
  warpproof::invariant([] { return cell + warpproof::total(held) == warpproof::total(brought); });
  unsigned value = threadIdx.x + 1;
  brought = value;
  held = value;
  while (value != 0) {
    value += atomicExch(&cell, 0);
    held = value;
    value = atomicExch(&cell, value);
    held = value;
  }
}

int main() { add<<<1, 3>>>(); }

// expect: check => verified
