// Stands in for <chrono>. Every duration is unknowable, so units make no difference.
#pragma once

namespace std {

struct milli {};
struct micro {};
struct nano {};

namespace chrono {

template <class Count, class Unit = void>
struct duration {
  duration(Count ticks = 0) : ticks(ticks) {}
  template <class Other, class OtherUnit>
  duration(duration<Other, OtherUnit>) : ticks(__warpproof_unknowable()) {}
  Count count() const { return ticks; }
  Count ticks;
};
using seconds = duration<long>;
using milliseconds = duration<long, milli>;
using microseconds = duration<long, micro>;
using nanoseconds = duration<long, nano>;

template <class To, class From>
To duration_cast(From from) {
  return from;
}

struct steady_clock {
  struct time_point {
    nanoseconds operator-(time_point) const { return __warpproof_unknowable(); }
  };
  static time_point now() { return {}; }
};
using high_resolution_clock = steady_clock;
using system_clock = steady_clock;

}  // namespace chrono

}  // namespace std
