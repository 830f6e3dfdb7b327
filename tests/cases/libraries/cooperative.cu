// expect: check => verified
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cassert>

namespace cg = cooperative_groups;

__global__ void total(int* parts) {
  const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  const int sum = cg::reduce(tile, int(tile.thread_rank()), cg::plus<int>());
  if (tile.thread_rank() == 0) parts[blockIdx.x * 2 + tile.meta_group_rank()] = sum;
  cg::this_grid().sync();
  assert(parts[0] + parts[1] + parts[2] + parts[3] == 4 * 496);
}

int main() {
  int* parts;
  cudaMalloc(&parts, 4 * sizeof(int));
  void* arguments[] = {&parts};
  cudaLaunchCooperativeKernel((void*)total, 2, 64, arguments);
}
