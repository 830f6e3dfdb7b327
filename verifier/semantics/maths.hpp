// Library functions and `.approx` instructions: the exact result, and how far a GPU may be off.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "verifier/semantics/floats.hpp"

namespace warpproof {

using MathsId = uint32_t;

struct MathsCall {
  MathsId function;
  Format format;
  unsigned arguments;
};

// Finds "pow", "powf" or an instruction such as "ex2.approx".
std::optional<MathsCall> find_maths(std::string_view name);
std::string_view maths_name(MathsId function);

// What the host's libm returns.
uint64_t host_maths(MathsId function, Format format, uint64_t a, uint64_t b);

// The floats within the documented error, in increasing order.
class Approximation {
 public:
  Approximation(MathsId function, Format format, uint64_t a, uint64_t b);

  uint64_t nearest() const { return nearest_; }
  uint64_t count() const { return uint64_t(last_) - uint64_t(first_) + 1; }
  uint64_t operator[](uint64_t index) const;

 private:
  Format format_;
  uint64_t nearest_;
  int64_t first_ = 0, last_ = 0;  // positions on the number line, +0 being 0
};

}  // namespace warpproof
