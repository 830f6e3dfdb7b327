// Claims and symbolic inputs for warpproof; see docs/proofs.md. Under nvcc they do nothing, and
// any<T>() is T().
#pragma once

#ifdef __WARPPROOF__
#define WARPPROOF_DECLARE(type, name)                                             \
  extern "C" type __warpproof_any_##name();                                       \
  extern "C" void __warpproof_hold_##name(const void*, type);                     \
  extern "C" type __warpproof_held_##name(const void*);                           \
  extern "C" type __warpproof_total_##name(type);                                 \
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
extern "C" int __warpproof_specifying();
extern "C" void __warpproof_invariant(int holds);
extern "C" void __warpproof_each_thread();
extern "C" unsigned long long __warpproof_count(int holds);
extern "C" int __warpproof_all(int holds);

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

// Invariants are about every step, which no GPU shows, so the build that runs has none.
#if defined(__WARPPROOF_AS_WRITTEN__)
#define WARPPROOF_SPECIFY(...) __VA_ARGS__
#else
#define WARPPROOF_SPECIFY(...)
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

// Declared `__device__`, it names a value that each thread has for itself. It starts as 0, outlives
// its thread, and can be read only within total, count, all and some.
template <class T>
struct Held {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "Held needs a 32-bit or 64-bit number");

  __device__ void operator=([[maybe_unused]] T value){
      WARPPROOF_SPECIFY(WARPPROOF_BY_TYPE(T, __warpproof_hold_, (this, value)))} __device__
  operator T() const {
    WARPPROOF_SPECIFY(WARPPROOF_BY_TYPE(T, __warpproof_held_, (this)))
    return T();
  }
  __device__ T operator()() const { return *this; }
};

// Claims that `holds()` is true when the kernel starts, and after every step of every thread.
template <class Predicate>
__device__ void invariant([[maybe_unused]] Predicate holds) {
  WARPPROOF_SPECIFY(if (__warpproof_specifying()) __warpproof_invariant(bool(holds()));)
}

// For invariants: the sum of `of()` over all threads, which wraps round. `of` may be a Held.
template <class Function>
__device__ auto total([[maybe_unused]] const Function& of) -> decltype(+of()) {
  using T = decltype(+of());
  static_assert(T(0.5) == T(0), "total needs integers; claim a sum of floats with contributes");
  WARPPROOF_SPECIFY(__warpproof_each_thread(); WARPPROOF_BY_TYPE(T, __warpproof_total_, (of())))
  return T();
}

// For invariants: the number of threads for which `holds()` is true.
template <class Predicate>
__device__ unsigned long long count([[maybe_unused]] const Predicate& holds) {
  WARPPROOF_SPECIFY(__warpproof_each_thread(); return __warpproof_count(bool(holds()));)
  return 0;
}

template <class Predicate>
__device__ bool all([[maybe_unused]] const Predicate& holds) {
  WARPPROOF_SPECIFY(__warpproof_each_thread(); return __warpproof_all(bool(holds()));)
  return true;
}

template <class Predicate>
__device__ bool some(const Predicate& holds) {
  return !warpproof::all([&] { return !holds(); });
}

}  // namespace warpproof

#undef WARPPROOF_BY_TYPE
#undef WARPPROOF_SPECIFY
