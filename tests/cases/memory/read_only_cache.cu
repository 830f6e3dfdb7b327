// What __ldg reads must not be written at any time during the kernel.
// expect: check => verified
// expect: check -DBEFORE => violated data-race "read-only cache"
// expect: check -DAFTER => violated data-race "read-only cache"
// expect: check -DAFTER --engine z3 => unknown
#include <cassert>

__managed__ int table[2] = {1, 2}, result;

__global__ void look_up() {
#ifdef BEFORE
  table[0] = 1;
#endif
  const int entry = __ldg(&table[0]);
  table[1] = 5;
#ifdef AFTER
  table[0] = 7;
#endif
  result = entry;
}

__global__ void overwrite() { table[0] = 9; }

int main() {
  look_up<<<1, 1>>>();
  overwrite<<<1, 1>>>();
  cudaDeviceSynchronize();
  assert(result == 1);
}
