// What the CUDA runtime refuses, and what it does not wait for.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated data-race
// expect: check -DFAULT=2 => violated assertion "*sum == 1"
// expect: check -DFAULT=3 => violated assertion "the_stream_or_event_exists"
// expect: check -DFAULT=4 => violated assertion "cudaEventElapsedTime"
// expect: check -DFAULT=5 => violated use-after-free
// expect: check -DFAULT=6 => violated assertion "can_reach"
// expect: check -DFAULT=7 => violated invalid-launch "shared memory"
// expect: check -DFAULT=8 => violated invalid-launch "shared memory"
#include <cassert>

__global__ void add(int* sum, const int* term) {
  __shared__ int staged;
  staged = *term;
  *sum += staged;
}
__global__ void nothing() {}

int main() {
  int *sum, *term, one = 1;
  cudaMallocManaged(&sum, sizeof one), cudaMalloc(&term, sizeof one);
  *sum = 0;
  cudaMemcpy(term, &one, sizeof one, cudaMemcpyHostToDevice);
  if (FAULT != 1) cudaDeviceSynchronize();
  cudaStream_t stream;
  cudaEvent_t start, stop;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaEventCreate(&start), cudaEventCreate(&stop);
  if (FAULT == 3) cudaStreamDestroy(stream);
  if (FAULT != 7)
    cudaFuncSetAttribute(FAULT == 8 ? (void*)nothing : (void*)add, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         48 << 10);
  cudaEventRecord(start, stream);
  add<<<1, 1, 48 << 10, stream>>>(sum, term);
  cudaEventRecord(stop, stream);
  float milliseconds;
  if (FAULT == 2) cudaFree(nullptr);
  else if (FAULT != 4) cudaEventSynchronize(stop);
  if (FAULT != 2) assert(cudaEventElapsedTime(&milliseconds, start, stop) == cudaSuccess);
  if (FAULT == 5) cudaDeviceReset();
  if (FAULT == 6) cudaMemset(&one, 0, sizeof one);
  assert(*sum == 1);
  cudaDeviceReset();
}
