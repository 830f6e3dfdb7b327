// What a read-modify-write stores. Warp reductions and `contributes` fold with the same functions.
#pragma once

#include "verifier/semantics/algebra.hpp"

namespace warpproof {

enum class Update : uint8_t {
  Exchange,
  CompareAndSwap,
  Add,
  And,
  Or,
  Xor,
  MinSigned,
  MinUnsigned,
  MaxSigned,
  MaxUnsigned,
  Increment,
  Decrement,
  FloatAdd,
  FloatAddFlushing,
  FloatMin,
  FloatMax,
  MbarrierArrive,
  MbarrierArriveAndDrop,
};

// Whether any two such updates of one location leave the same value in either order.
constexpr bool commutes(Update update) { return update >= Update::Add && update <= Update::MaxUnsigned; }

// PTX leaves an mbarrier's encoding open. Ours: pending arrivals, expected arrivals, phase parity.
namespace mbarrier {
constexpr unsigned count_bits = 20, expected_shift = 20, phase_shift = 63;
}

// `b` is the new value of a compare-and-swap, and unused otherwise.
Value updated(Algebra& algebra, Update update, Format format, Value old, Value a, Value b = {});

}  // namespace warpproof
