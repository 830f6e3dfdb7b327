// Bytes in shared memory can start at any address, unless the other variables' sizes rule that out.
// expect: check -DTAGS=3 -DALIGN= => unknown "__align__(4)"
// expect: check -DTAGS=3 -DALIGN= --engine z3 => unknown "__align__(4)"
// expect: check -DTAGS=3 -DALIGN=__align__(4) => verified
// expect: check -DTAGS=8 -DALIGN= => verified
#include <cassert>

__constant__ int fixed = 1;
__device__ int movable;

__global__ void pack() {
  __shared__ char tags[TAGS];
  __shared__ ALIGN char bytes[8];
  tags[0] = 1;
  *reinterpret_cast<int*>(bytes) = tags[0];
  assert(__isGlobal(&movable) && !__isGlobal(&fixed));
}

int main() { pack<<<1, 1>>>(); }
