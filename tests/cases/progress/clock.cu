// A wait on the clock ends, but a back-off that watches the clock does not end a wait for a flag.
// expect: check -DSET=1 => verified
// expect: check -DSET=0 => violated non-termination
__device__ volatile int flag;

__global__ void wait() {
  while (blockIdx.x == 1 && flag == 0)
    for (const long long start = clock64(); clock64() - start < 1000;) {
    }
  flag = SET;
}

int main() { wait<<<2, 1>>>(); }
