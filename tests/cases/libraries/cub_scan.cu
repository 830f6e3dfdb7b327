// expect: check => verified
// expect: check -DFORGET_BARRIER => violated data-race
#include <cassert>
#include <cub/block/block_scan.cuh>

__global__ void scan() {
  using Scan = cub::BlockScan<int, 128, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  for (int round = 1; round <= 2; ++round) {
    int before;
    Scan(storage).ExclusiveSum(round, before);
    assert(before == round * threadIdx.x);
#ifndef FORGET_BARRIER
    __syncthreads();
#endif
  }
}

int main() { scan<<<1, 128>>>(); }
