// The lock that Triton programs use: one thread takes it for its whole block. Unless the block meets
// at a barrier before that thread unlocks, the others may still be writing.
//
// expect: check --grid 2 --block 64 --arg 'int lock[1]' --arg 'int sums[64]' --arg 'bool wait = false' => violated
// data-race expect: check --grid 2 --block 64 --arg 'int lock[1]' --arg 'int sums[64]' --arg 'bool wait = true' --post
// 'sums[63] == 2' => verified
__global__ void locked_add(int* lock, int* sums, bool wait) {
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
  }
  __syncthreads();
  sums[threadIdx.x] += 1;
  if (wait) __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicExch(lock, 0);
  }
}
