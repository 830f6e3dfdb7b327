// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated use-after-free
// expect: check -DFAULT=2 => violated wrong-memory-space
// expect: check -DFAULT=3 => violated invalid-launch
// expect: check -DFAULT=4 => violated misaligned-access
// expect: check -DFAULT=5 => violated uninitialized-read
// expect: check -DFAULT=6 => violated out-of-bounds
// expect: check -DFAULT=7 => violated data-race
#include <cstdio>

__global__ void bump(int* cell) { *cell += 1; }

int main() {
  int *cell, on_stack = 0;
  cudaMallocManaged(&cell, 2 * sizeof(int));
  if (FAULT != 5) cell[0] = 0;
  if (FAULT == 1) cudaFree(cell);
  int* passed = FAULT == 2 ? &on_stack : FAULT == 4 ? (int*)((char*)cell + 1) : FAULT == 6 ? cell + 2 : cell;
  bump<<<1, FAULT == 3 ? 2048 : 1>>>(passed);
  if (FAULT != 7) cudaDeviceSynchronize();
  printf("%d\n", cell[0]);
}
