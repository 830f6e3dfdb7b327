// What the GPU runner must carry over: launches that feed each other, a grid with three axes, a
// pointer kept in memory, constant, shared and local memory, recursion, and printing.
// expect: check => verified
#include <cassert>
#include <cstdio>

struct Job {
  int* order;
  int next;
};
__constant__ int weight[4] = {1, 10, 100, 1000};

__device__ __noinline__ int triangle(const int* n) {
  const int rest = *n - 1;
  return *n == 0 ? 0 : *n + triangle(&rest);
}

__global__ void enlist(Job* job) {
  if (blockIdx.x == 0) job->order[atomicAdd(&job->next, 1)] = blockIdx.y + gridDim.y * blockIdx.z;
}

__global__ void weigh(const Job* job, int* total) {
  extern __shared__ int staged[];
  const int digits[] = {3, 0, 1, 2};
  staged[threadIdx.x] = job->order[threadIdx.x];
  __syncthreads();
  const int* other = &staged[threadIdx.x ^ 1];
  assert(*other != staged[threadIdx.x]);
  atomicAdd(total, weight[digits[*other]] * triangle(other));
  if (threadIdx.x == 0) printf("weighed\n");
}

int main() {
  Job job{}, *on_device;
  int* total;
  cudaMalloc(&job.order, 4 * sizeof(int));
  cudaMalloc(&on_device, sizeof job);
  cudaMallocManaged(&total, sizeof(int));
  *total = 0;
  cudaMemcpy(on_device, &job, sizeof job, cudaMemcpyHostToDevice);
  enlist<<<dim3(2, 2, 2), 1>>>(on_device);
  weigh<<<1, 4, 4 * sizeof(int)>>>(on_device, total);
  cudaDeviceSynchronize();
  printf("%d\n", *total);
  assert(*total == 631);
}
