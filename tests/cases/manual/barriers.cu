// The uses of named barriers that PTX leaves undefined, and an arrival's wait for its own warp.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated barrier-divergence "different thread counts"
// expect: check -DFAULT=2 => violated barrier-divergence "or reductions"
// expect: check -DFAULT=3 => unknown "again before it completes"
// expect: check -DFAULT=4 => violated barrier-divergence
// expect: check -DFAULT=5 => violated barrier-divergence "different thread counts"
__global__ void meet() {
  if (threadIdx.x < 32) {
    if (FAULT == 4 && threadIdx.x == 0) __syncwarp(3);
    if (FAULT == 3) asm volatile("barrier.arrive 1, 64;");
    asm volatile("barrier.arrive 1, %0;" ::"n"(FAULT == 1 ? 32 : 64));
    if (FAULT == 4 && threadIdx.x == 1) __syncwarp(3);
    asm volatile("barrier.sync 2, 64;");
  } else {
    asm volatile("barrier.sync 1, 64;");
    if (FAULT == 2) asm volatile("{ .reg .b32 n; barrier.red.popc.u32 n, 2, 64, 1; }");
    else asm volatile("barrier.sync 2, %0;" ::"n"(FAULT == 5 ? 96 : 64));
  }
}

int main() { meet<<<1, 64>>>(); }
