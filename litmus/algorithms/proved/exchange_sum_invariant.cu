// The exchange sum with its invariant stated: at every moment, what was given is in the cell or
// in some thread's hands.
// expect: prove => verified "(as stated)"
// expect: check => verified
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
    held = mine += atomicExch(&cell, 0);
    held = mine = atomicExch(&cell, mine);
  }
}

int main() { add<<<3, 1>>>(); }
