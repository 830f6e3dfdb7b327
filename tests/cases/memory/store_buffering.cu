// expect: check -DFENCE= => violated assertion
// expect: check -DFENCE= --model sc => verified outcomes=3
// expect: check "-DFENCE=__threadfence_block()" => violated assertion
// expect: check "-DFENCE=__threadfence()" => verified outcomes=3
#include <cassert>

__device__ volatile int flag[2];
__managed__ int seen[2];

__global__ void announce() {
  flag[blockIdx.x] = 1;
  FENCE;
  seen[blockIdx.x] = flag[1 - blockIdx.x];
}

int main() {
  announce<<<2, 1>>>();
  cudaDeviceSynchronize();
  assert(seen[0] || seen[1]);
}
