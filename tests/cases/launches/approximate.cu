// Results that decide nothing need not be enumerated.
// expect: check => verified
__device__ float out[256];

__global__ void activate() { out[threadIdx.x] = 1 / (1 + __expf(-sinf(threadIdx.x))); }

int main() { activate<<<1, 256>>>(); }
