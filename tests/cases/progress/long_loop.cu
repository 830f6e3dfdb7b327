// expect: check -DSTEP=1 => verified
// expect: check -DSTEP=0 => violated non-termination
__device__ unsigned total;

__global__ void count(int step) {
  for (int i = 0; i < 1000000; i += step) total ^= i;
}

int main() { count<<<1, 1>>>(STEP); }
