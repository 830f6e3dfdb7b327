// The optimiser reads a plain flag once, so accepting the race does not make the wait end.
// expect: check --allow-races => violated non-termination
__device__ int flag;

__global__ void wait() {
  if (blockIdx.x == 0) flag = 1;
  else
    while (flag == 0) {
    }
}

int main() { wait<<<2, 1>>>(); }
