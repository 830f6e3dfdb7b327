#include "verifier/semantics/algebra.hpp"

#include <stdexcept>

namespace warpproof {

// Apart from truth values, no rule drops an unknown operand: `r ^ r` keeps its syntactic
// dependency, which a user's memory model may ask about.
std::optional<Value> fold(Operation operation, Value a, Value b, Value c) {
  if (a.known() && b.known() && c.known())
    return constant(evaluate(operation, a.bits, b.bits, c.bits), operation.width);
  const uint64_t ones = low_bits(operation.width);
  const bool logical = operation.width == 1;
  switch (operation.op) {
    case Op::Resize:
    case Op::SignExtend:
      if (a.width == operation.width) return a;
      break;
    case Op::Or:
      if (logical && (a.is(1) || b.is(1))) return truth(true);
      if (a == b) return a;
      [[fallthrough]];
    case Op::Add:
    case Op::Xor:
      if (a.is(0)) return b;
      [[fallthrough]];
    case Op::Sub:
    case Op::ShiftLeft:
    case Op::ShiftRightUnsigned:
    case Op::ShiftRightSigned:
      if (b.is(0)) return a;
      break;
    case Op::Mul:
      if (a.is(1)) return b;
      if (b.is(1)) return a;
      break;
    case Op::And:
      if (logical && (a.is(0) || b.is(0))) return truth(false);
      if (a.is(ones) || a == b) return b;
      if (b.is(ones)) return a;
      break;
    case Op::Select:
      if (a.known()) return a.bits ? b : c;
      if (b == c) return b;
      break;
    default: break;
  }
  return std::nullopt;
}

Value Algebra::apply(Operation operation, Value a, Value b, Value c) {
  if (const auto folded = fold(operation, a, b, c)) return *folded;
  return record(operation, a, b, c);
}

Value Algebra::record(Operation, Value, Value, Value) {
  throw std::logic_error("an unknown value reached concrete arithmetic");
}

Value Algebra::resize(Value a, unsigned width, bool is_signed) {
  return apply({is_signed && width > a.width ? Op::SignExtend : Op::Resize, uint8_t(width), a.width}, a);
}

Value Algebra::extract(Value a, unsigned lowest, unsigned width) {
  return resize(binary(Op::ShiftRightUnsigned, a, lowest), width);
}

Value Algebra::concatenate(Value high, Value low) {
  const unsigned width = high.width + low.width;
  const Value shifted = binary(Op::ShiftLeft, resize(high, width), low.width);
  return either(shifted, resize(low, width));
}

Value Algebra::is_nan(Value a, Format format) { return invert(float_equal(a, a, format)); }

Value Algebra::flush_subnormal(Value a, Format format) {
  const FloatLayout layout = layout_of(format);
  const Value tiny = equal(binary(Op::And, a, layout.infinity()), 0);
  return select(tiny, binary(Op::And, a, layout.sign()), a);
}

Value Algebra::float_extreme(Value a, Value b, Format format, bool largest) {
  const Value tie = largest ? both(a, b) : either(a, b);
  const Value a_wins = largest ? float_less(b, a, format) : float_less(a, b, format);
  const Value b_is_nan = is_nan(b, format);
  const Value ordered = select(float_equal(a, b, format), tie, select(either(a_wins, b_is_nan), a, b));
  return select(both(is_nan(a, format), b_is_nan), constant(layout_of(format).nan(), a.width), ordered);
}

}  // namespace warpproof
