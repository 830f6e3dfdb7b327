// The parts of <cuda/ptx> that came after CUDA 12.4, for the instructions that can be read. Each takes an
// empty pack of arguments, so that a newer CCCL's own function is the better match.
#pragma once

namespace cuda::ptx {

// Tags are constants of libcu++'s enumerations.
#define WARPPROOF_IS(Tag, name) (Tag::value == decltype(Tag::value)::name)

template <class... None>
void mbarrier_init(uint64_t* barrier, const uint32_t& count, None...) {
  asm volatile("mbarrier.init.b64 [%0], %1;" ::"l"(barrier), "r"(count) : "memory");
}
template <class... None>
void mbarrier_inval(uint64_t* barrier, None...) {
  asm volatile("mbarrier.inval.b64 [%0];" ::"l"(barrier) : "memory");
}

template <class... Order>
void barrier_cluster_arrive(Order...) {
  if constexpr ((WARPPROOF_IS(Order, relaxed) || ...)) asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  else asm volatile("barrier.cluster.arrive;" ::: "memory");
}
template <class... Order>
void barrier_cluster_wait(Order...) {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

#define WARPPROOF_FENCE(order, scope)                                     \
  if constexpr (WARPPROOF_IS(Order, order) && WARPPROOF_IS(Scope, scope)) \
    asm volatile("fence." #order "." #scope ";" ::: "memory");
#define WARPPROOF_FENCES(order) \
  WARPPROOF_FENCE(order, cta) WARPPROOF_FENCE(order, cluster) WARPPROOF_FENCE(order, gpu) WARPPROOF_FENCE(order, sys)
template <class Order, class Scope, class... None>
void fence(Order, Scope, None...) {
  static_assert(WARPPROOF_IS(Order, sc) || WARPPROOF_IS(Order, acq_rel), "CUDA 12.4 has no one-way fences");
  WARPPROOF_FENCES(sc)
  WARPPROOF_FENCES(acq_rel)
}
template <class... Tags>
void fence_mbarrier_init(Tags...) {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}
template <class... Tags>
void fence_proxy_async(Tags...) {
  asm volatile("fence.proxy.async;" ::: "memory");
}
template <class... None>
void fence_proxy_alias(None...) {
  asm volatile("fence.proxy.alias;" ::: "memory");
}

template <class Space, class... None>
uint32_t getctarank(Space, const void* address, None...) {
  return __cluster_query_shared_rank(address);
}

#define WARPPROOF_REGISTER(name, text)                     \
  template <class... None>                                 \
  uint32_t get_sreg_##name(None...) {                      \
    uint32_t value;                                        \
    asm volatile("mov.u32 %0, %%" text ";" : "=r"(value)); \
    return value;                                          \
  }
#define WARPPROOF_SCALAR(name) WARPPROOF_REGISTER(name, #name)
#define WARPPROOF_VECTOR(name)             \
  WARPPROOF_REGISTER(name##_x, #name ".x") \
  WARPPROOF_REGISTER(name##_y, #name ".y") WARPPROOF_REGISTER(name##_z, #name ".z")
WARPPROOF_VECTOR(tid)
WARPPROOF_VECTOR(ntid)
WARPPROOF_VECTOR(ctaid)
WARPPROOF_VECTOR(nctaid)
WARPPROOF_VECTOR(clusterid)
WARPPROOF_VECTOR(nclusterid)
WARPPROOF_VECTOR(cluster_ctaid)
WARPPROOF_VECTOR(cluster_nctaid)
WARPPROOF_SCALAR(cluster_ctarank)
WARPPROOF_SCALAR(cluster_nctarank)
WARPPROOF_SCALAR(laneid)
WARPPROOF_SCALAR(lanemask_eq)
WARPPROOF_SCALAR(lanemask_lt)
WARPPROOF_SCALAR(lanemask_le)
WARPPROOF_SCALAR(lanemask_ge)
WARPPROOF_SCALAR(lanemask_gt)
WARPPROOF_SCALAR(warpid)
WARPPROOF_SCALAR(smid)
WARPPROOF_SCALAR(dynamic_smem_size)

#undef WARPPROOF_VECTOR
#undef WARPPROOF_SCALAR
#undef WARPPROOF_REGISTER
#undef WARPPROOF_FENCES
#undef WARPPROOF_FENCE
#undef WARPPROOF_IS

}  // namespace cuda::ptx
