// The last thread writes past the array, towards the next instance's copy of it.
// expect: check => violated out-of-bounds
__global__ void fill(int* words, int step) { words[threadIdx.x * step] = 1; }

int main() {
  int* words;
  cudaMalloc(&words, 32 * sizeof(int));
  fill<<<1, 3>>>(words, 16);
}
