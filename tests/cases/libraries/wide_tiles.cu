// A tile of several warps uses the shared memory that the driver reserves.
// expect: check => verified
#include <cooperative_groups.h>

#include <cassert>

namespace cg = cooperative_groups;

__global__ void broadcast() {
  const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  assert(tile.thread_rank() == threadIdx.x);
}

int main() { broadcast<<<1, 64>>>(); }
