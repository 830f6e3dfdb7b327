// The exchange sum without its loop, which loses what the second exchange displaces.
// expect: prove => violated invariant "has 2 blocks"
#include <warpproof.cuh>

__device__ float total = 0;

__global__ void add() {
  float mine = warpproof::any<float>();
  warpproof::assume(isfinite(mine));
  warpproof::contributes(&total, mine, warpproof::sum);
  if (mine != 0) {
    mine += atomicExch(&total, 0);
    mine = atomicExch(&total, mine);
  }
}

int main() { add<<<3, 1>>>(); }
