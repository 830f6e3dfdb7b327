// expect: check => verified
#include <cassert>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/semaphore>

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn(1);
__device__ int guarded;
__device__ cuda::atomic<char, cuda::thread_scope_device> small;

__global__ void all() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int slots[4];
  if (threadIdx.x == 0) init(&barrier, 4);
  __syncthreads();
  slots[threadIdx.x] = 7;
  barrier.arrive_and_wait();
  assert(slots[3 - threadIdx.x] == 7);
  if (threadIdx.x >= 2) return;
  turn.acquire();
  ++guarded;
  turn.release();
}

__global__ void bytes() { assert(small.fetch_add(1) < 2); }

int main() {
  all<<<1, 4>>>();
  bytes<<<2, 1>>>();
  int result;
  cudaMemcpyFromSymbol(&result, guarded, sizeof result);
  assert(result == 2);
}
