// An instruction must be given an address in a state space that it can reach.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated wrong-memory-space "local variable"
// expect: check -DFAULT=1 --engine z3 => violated wrong-memory-space
// expect: check -DFAULT=2 => violated wrong-memory-space "only global memory"
// expect: check -DFAULT=3 => violated wrong-memory-space "only global memory"
// expect: check -DFAULT=4 => violated misaligned-access
__device__ int in_global[2], constant;

__global__ void reach() {
  __shared__ int in_shared;
  int in_local = in_shared = 0;
  atomicAdd(FAULT == 1 ? &in_local : &in_shared, 1);
  __ldg(FAULT == 2 ? &in_shared : FAULT == 3 ? &in_local : &constant);
  asm volatile("red.add.noftz.f16x2 [%0], %1;" ::"l"((short*)in_global + (FAULT == 4)), "r"(0));
}

int main() { reach<<<1, 1>>>(); }
