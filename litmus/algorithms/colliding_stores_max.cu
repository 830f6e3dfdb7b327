// A maximum without atomics: lanes keep storing their value until the cell holds one as large. In
// lock-step one of each round's colliding stores wins and everyone looks again. With independent
// lanes, a slow one can store its smaller value after the others have left.
//
// expect: check --warps lockstep => verified
// expect: check => violated assertion
#include <cassert>

__global__ void largest(const int* values, int* result) {
  __shared__ volatile int cell;
  const int mine = values[threadIdx.x];
  if (threadIdx.x == 0) cell = mine;
  __syncthreads();
  while (cell < mine) cell = mine;
  __syncthreads();
  if (threadIdx.x == 0) *result = cell;
}

int main() {
  int* numbers;
  cudaMallocManaged(&numbers, 5 * sizeof(int));
  for (int i = 0; i < 4; ++i) numbers[i] = (7 * i + 2) % 10;
  largest<<<1, 4>>>(numbers, numbers + 4);
  cudaDeviceSynchronize();
  assert(numbers[4] == 9);
}
