// A float sum from exchanges alone: take the total out, add to it, and put it back. Whatever
// that displaces is the next round's contribution.
// expect: prove => verified "Lock-free"
// expect: prove => verified "order matters"
#include <warpproof.cuh>

__device__ float total = 0;

__global__ void add() {
  float mine = warpproof::any<float>();
  warpproof::assume(isfinite(mine));
  warpproof::contributes(&total, mine, warpproof::sum);
  while (mine != 0) {
    mine += atomicExch(&total, 0);
    mine = atomicExch(&total, mine);
  }
}

int main() { add<<<3, 1>>>(); }
