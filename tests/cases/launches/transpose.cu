// expect: check => verified
// expect: check -DTILE=15 => violated out-of-bounds
#include <cassert>

#ifndef TILE
#define TILE 16
#endif

__global__ void transpose(const float* __restrict__ in, float* out, int n) {
  __shared__ float tile[TILE][17];
  tile[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 16 + threadIdx.y) * n + blockIdx.x * 16 + threadIdx.x];
  __syncthreads();
  out[(blockIdx.x * 16 + threadIdx.y) * n + blockIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
  const int n = 64;
  float *host = new float[n * n], *in, *out;
  for (int i = 0; i < n * n; ++i) host[i] = i;
  cudaMalloc(&in, n * n * sizeof(float));
  cudaMalloc(&out, n * n * sizeof(float));
  cudaMemcpy(in, host, n * n * sizeof(float), cudaMemcpyHostToDevice);
  transpose<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(in, out, n);
  cudaMemcpy(host, out, n * n * sizeof(float), cudaMemcpyDeviceToHost);
  for (int i = 0; i < n * n; ++i) assert(host[i] == i % n * n + i / n);
  delete[] host;
}
