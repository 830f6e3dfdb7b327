// Claims and symbolic inputs for warpproof; see docs/proofs.md. Under nvcc they do nothing, and
// any<T>() is T().
#pragma once

#ifdef __WARPPROOF__
#define WARPPROOF_DECLARE(type, name)                                             \
  extern "C" type __warpproof_any_##name();                                       \
  extern "C" void __warpproof_contributes_add_##name(const volatile void*, type); \
  extern "C" void __warpproof_contributes_max_##name(const volatile void*, type); \
  extern "C" void __warpproof_contributes_min_##name(const volatile void*, type); \
  extern "C" void __warpproof_contributes_and_##name(const volatile void*, type); \
  extern "C" void __warpproof_contributes_or_##name(const volatile void*, type);  \
  extern "C" void __warpproof_contributes_xor_##name(const volatile void*, type);
WARPPROOF_DECLARE(int, s32)
WARPPROOF_DECLARE(unsigned, u32)
WARPPROOF_DECLARE(long long, s64)
WARPPROOF_DECLARE(unsigned long long, u64)
WARPPROOF_DECLARE(float, f32)
WARPPROOF_DECLARE(double, f64)
#undef WARPPROOF_DECLARE
extern "C" void __warpproof_assume(int holds);

#define WARPPROOF_BY_TYPE(T, call, arguments)                 \
  if constexpr (T(0.5) != T(0) && T(0.5) != T(1)) {           \
    if constexpr (sizeof(T) == 8) return call##f64 arguments; \
    else return call##f32 arguments;                          \
  } else if constexpr (T(-1) < T(0)) {                        \
    if constexpr (sizeof(T) == 8) return call##s64 arguments; \
    else return call##s32 arguments;                          \
  } else {                                                    \
    if constexpr (sizeof(T) == 8) return call##u64 arguments; \
    else return call##u32 arguments;                          \
  }
#else
#define WARPPROOF_BY_TYPE(T, call, arguments)
#endif

namespace warpproof {

enum Fold { sum, maximum, minimum, bit_and, bit_or, bit_xor };

template <class T>
struct Exactly {
  using Type = T;
};

// Any value of T, fresh at each call.
template <class T>
__host__ __device__ T any() {
  WARPPROOF_BY_TYPE(T, __warpproof_any_, ())
  return T();
}

// Only executions in which `holds` is true count.
__host__ __device__ inline void assume([[maybe_unused]] bool holds) {
#ifdef __WARPPROOF__
  __warpproof_assume(holds);
#endif
}

// Claims that when the kernel ends, *cell is its initial value folded with every contribution.
template <class T>
__device__ void contributes([[maybe_unused]] const volatile T* cell, [[maybe_unused]] typename Exactly<T>::Type value,
                            Fold fold) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "contributes needs a 32-bit or 64-bit number");
  if (fold == sum) {
    WARPPROOF_BY_TYPE(T, __warpproof_contributes_add_, (cell, value))
  }
  if (fold == maximum) {
    WARPPROOF_BY_TYPE(T, __warpproof_contributes_max_, (cell, value))
  }
  if (fold == minimum) {
    WARPPROOF_BY_TYPE(T, __warpproof_contributes_min_, (cell, value))
  }
  if (fold == bit_and) {
    WARPPROOF_BY_TYPE(T, __warpproof_contributes_and_, (cell, value))
  }
  if (fold == bit_or) {
    WARPPROOF_BY_TYPE(T, __warpproof_contributes_or_, (cell, value))
  }
  if (fold == bit_xor) {
    WARPPROOF_BY_TYPE(T, __warpproof_contributes_xor_, (cell, value))
  }
}

}  // namespace warpproof

#undef WARPPROOF_BY_TYPE
