// Lanes meet at different instructions only if these have the same qualifiers.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated barrier-divergence
// expect: check -DFAULT=2 => violated barrier-divergence
// expect: check -DFAULT=3 => violated barrier-divergence
#include <cassert>

__global__ void pair() {
  const bool odd = threadIdx.x;
  if (odd) __shfl_up_sync(3, 1, 1);
  else FAULT == 1 ? __shfl_down_sync(3, 1, 1) : __shfl_up_sync(3, 2, 1);
  if (odd) __any_sync(3, 1);
  else FAULT == 2 ? __all_sync(3, 1) : __any_sync(3, 0);
  if (odd) __reduce_add_sync(3, 1);
  else FAULT == 3 ? __reduce_max_sync(3, 1) : __reduce_add_sync(3, 2);
  assert(__uni_sync(3, 0) && !__uni_sync(3, odd));
}

int main() { pair<<<1, 2>>>(); }
