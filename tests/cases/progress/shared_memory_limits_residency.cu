// Blocks that each take much shared memory may not all run at once, so they cannot wait for each other.
// expect: check -DWORDS=16 => verified
// expect: check -DWORDS=12000 => violated non-termination
__device__ unsigned arrived;

__global__ void meet() {
  __shared__ unsigned tile[WORDS];
  tile[0] = atomicAdd(&arrived, 1);
  while (atomicAdd(&arrived, 0) < gridDim.x) {
  }
}

int main() { meet<<<6, 1>>>(); }
