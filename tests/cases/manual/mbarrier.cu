// The uses of an mbarrier that PTX leaves undefined.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated assertion "must be in shared memory"
// expect: check -DFAULT=2 => violated assertion "count must be from 1 to 2^20"
// expect: check -DFAULT=3 => violated assertion "still expects"
// expect: check -DFAULT=4 => violated assertion ".noComplete"
// expect: check -DFAULT=5 => violated uninitialized-read
__device__ long long in_global;

__global__ void arrive() {
  __shared__ long long in_shared;
  long long* barrier = FAULT == 1 ? &in_global : &in_shared;
  if (FAULT != 5) asm volatile("mbarrier.init.b64 [%0], %1;" ::"l"(barrier), "r"(FAULT == 2 ? 0 : 2));
  asm volatile("mbarrier.arrive.noComplete.b64 _, [%0], %1;" ::"l"(barrier), "r"(FAULT == 4 ? 2 : 1));
  asm volatile("mbarrier.arrive.b64 _, [%0], %1;" ::"l"(barrier), "r"(FAULT == 3 ? 2 : 1));
}

int main() { arrive<<<1, 1>>>(); }
