// Two threads write two words in opposite orders, and each word can keep its first write. The second
// stores cover only half a word.
// expect: check => violated assertion
// expect: check -DORDERED => unknown "writes of different sizes"
#include <cassert>

__managed__ unsigned x, y;

__global__ void cross() {
  volatile unsigned &first = blockIdx.x ? y : x, &second = blockIdx.x ? x : y;
  first = 1;
#ifdef ORDERED
  __threadfence();
#endif
  reinterpret_cast<volatile unsigned short&>(second) = 2;
}

int main() {
  cross<<<2, 1>>>();
  cudaDeviceSynchronize();
  assert(x != 1 || y != 1);
}
