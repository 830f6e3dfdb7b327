// expect: check => verified
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>

__device__ __half total;
__device__ __half2 pair;
__device__ __nv_bfloat16 rough;

__device__ int twice(int x) { return 2 * x; }
__device__ int thrice(int x) { return 3 * x; }
__device__ int (*const scale[])(int) = {twice, thrice};

__global__ void add() {
  atomicAdd(&total, __int2half_rn(scale[threadIdx.x](1)));
  atomicAdd(&pair, __floats2half2_rn(1, 0.5f));
  atomicAdd(&rough, __float2bfloat16(1.5f));
}

__global__ void look() {
  assert(__half2float(total) == 5 && __high2float(__hmul2(pair, pair)) == 1 && float(rough) == 3);
}

int main() {
  add<<<1, 2>>>();
  look<<<1, 1>>>();
}
