#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "verifier/support/errors.hpp"

namespace warpproof {

// Set by the SIGINT handler; every deadline then counts as passed.
inline std::atomic<bool> interrupted{false};

class Deadline {
 public:
  explicit Deadline(double seconds) : allowed_(seconds) {}

  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  double remaining() const { return interrupted ? 0 : std::max(0.0, allowed_ - elapsed()); }
  bool passed() const { return remaining() == 0; }
  Deadline portion(double fraction) const { return Deadline(remaining() * fraction); }

  void check() const {
    if (passed()) throw Exhausted(interrupted ? "interrupted" : "time ran out (see --timeout)");
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  double allowed_;
};

}  // namespace warpproof
