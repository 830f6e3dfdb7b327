// expect: check => verified outcomes=1
// expect: check -DFORGET_BARRIER => violated data-race
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <vector>

#define CUDA_CHECK(call)                                                              \
  do {                                                                                \
    cudaError_t status = (call);                                                      \
    if (status != cudaSuccess) {                                                      \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
      exit(EXIT_FAILURE);                                                             \
    }                                                                                 \
  } while (0)

__global__ void reduce(const float* in, float* out, int n) {
  extern __shared__ float partial[];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sum += in[i];
  partial[threadIdx.x] = sum;
  __syncthreads();
  for (int stride = blockDim.x / 2; stride >= 32; stride /= 2) {
    if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
#ifndef FORGET_BARRIER
    __syncthreads();
#endif
  }
  if (threadIdx.x >= 32) return;
  sum = partial[threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffffffff, sum, offset);
  if (threadIdx.x == 0) atomicAdd(out, sum);
}

int main(int argc, char** argv) {
  const int n = argc > 1 ? atoi(argv[1]) : 4096;
  std::vector<float> values(n);
  for (float& value : values) value = rand() % 100;
  float *in, *out, result;
  CUDA_CHECK(cudaMalloc((void**)&in, n * sizeof(float)));
  CUDA_CHECK(cudaMalloc((void**)&out, sizeof(float)));
  CUDA_CHECK(cudaMemcpy(in, values.data(), n * sizeof(float), cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemset(out, 0, sizeof(float)));
  reduce<<<8, 256, 256 * sizeof(float)>>>(in, out, n);
  CUDA_CHECK(cudaGetLastError());
  CUDA_CHECK(cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost));
  std::cout << "sum " << result << std::endl;
  CUDA_CHECK(cudaFree(in));
  CUDA_CHECK(cudaFree(out));
  return result == std::accumulate(values.begin(), values.end(), 0.0f) ? 0 : 1;
}
