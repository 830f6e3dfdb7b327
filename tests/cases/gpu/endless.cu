// Waits for a flag that nobody sets, so every run spends its budget.
// expect: check => violated non-termination
__device__ volatile int flag;

__global__ void wait_for_flag() {
  while (flag == 0) {
  }
}

int main() { wait_for_flag<<<1, 2>>>(); }
