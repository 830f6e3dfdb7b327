// The sum is right, but the invariant forgets what a thread holds between its two exchanges.
// expect: prove => violated invariant "has 2 blocks"
// expect: check => violated invariant
#include <warpproof.cuh>

__device__ unsigned cell = 0;
__device__ warpproof::Held<unsigned> given, held;

__global__ void add() {
  unsigned mine = warpproof::any<unsigned>();
  warpproof::contributes(&cell, mine, warpproof::sum);
  warpproof::invariant([] { return cell + warpproof::total(held) == warpproof::total(given); });
  given = mine;
  held = mine;
  while (mine != 0) {
    mine += atomicExch(&cell, 0);
    held = mine = atomicExch(&cell, mine);
  }
}

int main() { add<<<3, 1>>>(); }
