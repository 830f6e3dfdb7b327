// Float additions commute only while they are exact.
// expect: check => verified outcomes=2
// expect: check --no-reductions => verified outcomes=2
__device__ float total;

__global__ void add() { atomicAdd(&total, blockIdx.x == 0 ? 16777216.0f : 1.0f); }

int main() { add<<<3, 1>>>(); }
