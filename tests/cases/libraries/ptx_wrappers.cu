// These functions came after CUDA 12.4, for which kernels/host/later_ptx.h has them.
// expect: check => verified
#include <cassert>
#include <cuda/ptx>

namespace ptx = cuda::ptx;

__global__ void __cluster_dims__(2) meet() {
  __shared__ uint64_t barrier;
  ptx::mbarrier_init(&barrier, 1);
  ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
  ptx::fence(ptx::sem_acq_rel, ptx::scope_cluster);
  ptx::barrier_cluster_arrive(ptx::sem_release);
  ptx::barrier_cluster_wait(ptx::sem_acquire);
  assert(ptx::mbarrier_test_wait(&barrier, ptx::mbarrier_arrive(&barrier)));
  assert(ptx::getctarank(ptx::space_cluster, &barrier) == ptx::get_sreg_ctaid_x());
}

int main() { meet<<<2, 1>>>(); }
