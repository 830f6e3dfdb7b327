// Before Volta, the lanes that lost the lock would spin while the winner waited for them.
// expect: check => verified
// expect: check --warps lockstep => violated non-termination
__device__ int lock, count;

__global__ void increment() {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  ++count;
  __threadfence();
  atomicExch(&lock, 0);
}

int main() { increment<<<1, 32>>>(); }
