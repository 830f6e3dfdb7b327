// A barrier for the whole grid ends only if every block is resident.
// expect: check -DBLOCKS=4 => verified "every thread to get turns"
// expect: check -DBLOCKS=4 --scheduler cuda => violated non-termination
// expect: check -DBLOCKS=200 => violated non-termination
__device__ unsigned arrived;

__global__ void meet() {
  atomicAdd(&arrived, 1);
  while (*(volatile unsigned*)&arrived < gridDim.x) {
  }
}

int main() { meet<<<BLOCKS, 1>>>(); }
