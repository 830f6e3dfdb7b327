// The last block to finish sums the others' results, and resets the counter with a plain store.
// expect: check => verified outcomes=1
#include <cassert>

__device__ unsigned finished;
__device__ int partial[4], total;

__global__ void sum() {
  __shared__ int own;
  __shared__ bool last;
  if (threadIdx.x == 0) own = 0;
  __syncthreads();
  atomicAdd(&own, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = own;
    __threadfence();
    last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (last && threadIdx.x < gridDim.x) atomicAdd(&total, partial[threadIdx.x]);
  if (last && threadIdx.x == 0) finished = 0;
}

int main() {
  sum<<<4, 128>>>();
  sum<<<4, 128>>>();
  int result;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  assert(result == 8 * 127 * 64);
}
