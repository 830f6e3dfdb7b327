// With no assertion, the report lists what the program can print.
// expect: check => verified outcomes=2 "last: 1" "last: 0"
#include <stdio.h>

__managed__ int last;

__global__ void sign() { atomicExch(&last, threadIdx.x); }

int main() {
  sign<<<1, 2>>>();
  cudaDeviceSynchronize();
  printf("%s: %d %5.2f %lld%%\n", "last", last, 0.5, 1LL << 40);
}
