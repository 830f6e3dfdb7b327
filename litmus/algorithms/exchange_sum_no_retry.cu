// The exchange sum without its loop: what the second exchange displaces is dropped.
//
// expect: check => violated assertion
// expect: check --engine z3 => violated assertion
#include <cassert>

__device__ float total;

__device__ void add(float* cell, float value) {
  value += atomicExch(cell, 0.0f);
  atomicExch(cell, value);
}

__global__ void sum() { add(&total, 1.0f + blockIdx.x); }

int main() {
  sum<<<2, 1>>>();
  float result;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  assert(result == 3.0f);
}
