// Every result within the documented error passes the host's test.
// expect: check => verified
#include <cassert>
#include <cmath>

__global__ void grow(float* out) { out[threadIdx.x] = 2 * expf(threadIdx.x / 64.0f); }

int main() {
  float* out;
  cudaMallocManaged(&out, 64 * sizeof(float));
  grow<<<1, 64>>>(out);
  cudaDeviceSynchronize();
  for (int i = 0; i < 64; ++i) assert(fabs(out[i] - 2 * exp(i / 64.0)) < 1e-4);
}
