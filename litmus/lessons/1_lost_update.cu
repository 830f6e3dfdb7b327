// Two threads each add 1. The addition is a read and then a write, and the other thread can come between.
#include <cassert>

__device__ volatile int counter;

__global__ void add_one() {
  int seen = counter;
  counter = seen + 1;
}

int main() {
  add_one<<<2, 1>>>();
  int result;
  cudaMemcpyFromSymbol(&result, counter, sizeof result);
  assert(result == 2);
}

// expect: check => violated assertion
// expect: explain => violated "gets in with" "No fence will help"
