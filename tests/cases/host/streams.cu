// expect: check => verified outcomes=1
// expect: check -DFORGET_EVENT => violated data-race
#include <cassert>

__global__ void fill(int* data, int value) { data[threadIdx.x] = value; }
__global__ void add(int* sum, const int* a, const int* b) { sum[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x]; }

int main() {
  int *a, *b, *sum, *result;
  cudaMalloc(&a, 32), cudaMalloc(&b, 32), cudaMalloc(&sum, 32), cudaMallocHost(&result, 32);
  cudaStream_t first, second;
  cudaEvent_t filled;
  cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&filled);
  fill<<<1, 8, 0, first>>>(a, 1);
  fill<<<1, 8, 0, second>>>(b, 2);
  cudaEventRecord(filled, second);
#ifndef FORGET_EVENT
  cudaStreamWaitEvent(first, filled);
#endif
  add<<<1, 8, 0, first>>>(sum, a, b);
  cudaMemcpyAsync(result, sum, 32, cudaMemcpyDeviceToHost, first);
  cudaStreamSynchronize(first);
  for (int i = 0; i < 8; ++i) assert(result[i] == 3);
  cudaStreamDestroy(first), cudaStreamDestroy(second), cudaEventDestroy(filled);
}
