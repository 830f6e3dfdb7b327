// Another block's shared memory needs its rank to exist, the block to have started, and the right qualifier.
// expect: check -DFAULT=0 => verified
// expect: check -DFAULT=1 => violated use-after-free "may not have started"
// expect: check -DFAULT=2 => violated out-of-bounds
// expect: check -DFAULT=3 => violated assertion "needs .shared::cluster"
// expect: check -DFAULT=4 => violated data-race
// expect: check -DFAULT=5 => violated barrier-divergence
#include <cassert>

__global__ void __cluster_dims__(2) hand_over() {
  __shared__ int slots[2];
  if (FAULT != 1) __cluster_barrier_arrive(), __cluster_barrier_wait();
  int* theirs =
      (int*)__cluster_map_shared_rank(slots + threadIdx.x, FAULT == 2 && blockIdx.x == 0 ? -1 : blockIdx.x ^ 1);
  if (FAULT == 3) asm volatile("st.shared.b32 [%0], 7;" ::"r"(unsigned(__cvta_generic_to_shared(theirs))));
  else *theirs = 7;
  if (FAULT != 4) asm volatile("fence.acq_rel.cluster;");
  if (FAULT == 5 && threadIdx.x == 0) asm volatile("barrier.cluster.arrive.relaxed.aligned;");
  else asm volatile("barrier.cluster.arrive.relaxed.aligned;");
  __cluster_barrier_wait();
  assert(slots[threadIdx.x] == 7);
}

int main() { hand_over<<<2, 2>>>(); }
