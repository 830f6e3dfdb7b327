// Adds floats with nothing but atomicExch, as one had to before GPUs had a float atomicAdd.
//
// A thread takes whatever the cell holds, adds it to its own value, and puts the result back. If that
// displaces another thread's result, it goes round again with what it displaced. No step makes or
// loses anything: the cell plus all that the threads hold is constant.
//
// expect: check => verified terminates=true
// expect: check --engine z3 => verified
#include <cassert>

__device__ float total;

__device__ void add(float* cell, float value) {
  while (value != 0.0f) {
    value += atomicExch(cell, 0.0f);
    value = atomicExch(cell, value);
  }
}

__global__ void sum() { add(&total, 1.0f + blockIdx.x); }

int main() {
  sum<<<3, 1>>>();
  float result;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  assert(result == 6.0f);
}
