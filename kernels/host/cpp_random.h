// Stands in for <random>, with the sequences that GCC's library gives.
#pragma once

#include "cpp_utility.h"

// Has no definition: a program that asks for entropy has inputs that cannot be known.
extern "C" unsigned random_device_needs_a_constant_seed();

namespace std {

struct random_device {
  unsigned operator()() { return random_device_needs_a_constant_seed(); }
};

class mt19937 {
 public:
  using result_type = uint32_t;
  explicit mt19937(uint32_t value = 5489) { seed(value); }
  static constexpr uint32_t min() { return 0; }
  static constexpr uint32_t max() { return ~0U; }

  void seed(uint32_t value) {
    for (unsigned i = 0; i < degree; ++i) words_[i] = value, value = 1812433253 * (value ^ value >> 30) + i + 1;
    next_ = 0;
  }
  uint32_t operator()() {
    const unsigned i = next_++ % degree;
    const uint32_t joined = (words_[i] & 0x80000000) | (words_[(i + 1) % degree] & 0x7fffffff);
    uint32_t bits = words_[i] = words_[(i + 397) % degree] ^ joined >> 1 ^ (joined & 1) * 0x9908b0df;
    bits ^= bits >> 11;
    bits ^= bits << 7 & 0x9d2c5680;
    bits ^= bits << 15 & 0xefc60000;
    return bits ^ bits >> 18;
  }

 private:
  static constexpr unsigned degree = 624;
  uint32_t words_[degree];
  size_t next_;
};

template <class T = int>
struct uniform_int_distribution {
  static_assert(sizeof(T) <= 4, "only distributions of 32-bit integers can be read");
  uniform_int_distribution(T low = 0, T high = numeric_limits<T>::max()) : low(low), high(high) {}
  T operator()(mt19937& generator) const {
    const uint64_t count = int64_t(high) - low + 1;
    for (;;)
      if (const uint64_t scaled = generator() * count; uint32_t(scaled) >= (1ULL << 32) % count)
        return low + (scaled >> 32);
  }
  T low, high;
};

template <class T = double>
struct uniform_real_distribution {
  uniform_real_distribution(T low = 0, T high = 1) : low(low), high(high) {}
  T operator()(mt19937& generator) const {
    T fraction = T(generator()) / T(0x1p32);
    if (sizeof(T) == 8) fraction = (fraction + generator()) / T(0x1p32);
    if (fraction == 1) fraction = 1 - numeric_limits<T>::epsilon() / 2;
    return fraction * (high - low) + low;
  }
  T low, high;
};

}  // namespace std
