// expect: check => verified outcomes=1
#include <cassert>

__global__ void count(const unsigned char* data, int n, unsigned* bins) {
  __shared__ unsigned local[16];
  if (threadIdx.x < 16) local[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    atomicAdd(&local[data[i] % 16], 1);
  __syncthreads();
  if (threadIdx.x < 16) atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

int main() {
  const int n = 8192;
  unsigned char* data;
  unsigned* bins;
  cudaMallocManaged(&data, n);
  cudaMallocManaged(&bins, 16 * sizeof(unsigned));
  for (int i = 0; i < n; ++i) data[i] = i;
  cudaMemset(bins, 0, 16 * sizeof(unsigned));
  count<<<16, 128>>>(data, n, bins);
  cudaDeviceSynchronize();
  for (int i = 0; i < 16; ++i) assert(bins[i] == n / 16);
}
