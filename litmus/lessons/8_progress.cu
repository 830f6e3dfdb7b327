// Block 0 waits for block 1. That ends only if block 1 is started while block 0 still runs.
__device__ volatile int ready;

__global__ void wait_for_neighbour() {
  if (blockIdx.x == 1) ready = 1;
  while (ready == 0) continue;
}

int main() { wait_for_neighbour<<<2, 1>>>(); }

// expect: check => verified
// expect: check --scheduler cuda => violated non-termination
