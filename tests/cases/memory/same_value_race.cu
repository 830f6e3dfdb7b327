// expect: check => violated data-race "every assertion holds"
// expect: check --allow-races => verified data-race "tear"
#include <cassert>

__managed__ int found;

__global__ void search() {
  if (threadIdx.x % 8 == 3) found = 1;
}

int main() {
  search<<<2, 64>>>();
  cudaDeviceSynchronize();
  assert(found);
}
