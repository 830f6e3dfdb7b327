// Instruction semantics are written once, against Algebra. On constants it computes; otherwise a
// subclass records the operation, as an IR instruction or as a solver term.
#pragma once

#include <optional>

#include "verifier/semantics/floats.hpp"

namespace warpproof {

// Concrete bits, or a name for unknown ones: a register in the IR, a node among Terms.
struct Value {
  uint64_t bits = 0;
  uint32_t id = 0;
  uint8_t width = 0;

  bool known() const { return id == 0; }
  bool is(uint64_t expected) const { return known() && bits == expected; }
  bool operator==(const Value&) const = default;
};

constexpr Value constant(uint64_t bits, unsigned width) { return {bits & low_bits(width), 0, uint8_t(width)}; }
constexpr Value truth(bool holds) { return constant(holds, 1); }
constexpr Value named(uint32_t id, unsigned width) { return {0, id, uint8_t(width)}; }

// The result, if it is a constant or one of the operands.
std::optional<Value> fold(Operation operation, Value a, Value b, Value c);

class Algebra {
 public:
  Algebra() = default;
  Algebra(const Algebra&) = delete;
  Algebra& operator=(const Algebra&) = delete;
  virtual ~Algebra() = default;

  Value apply(Operation operation, Value a, Value b = {}, Value c = {});

  Value binary(Op op, Value a, Value b) { return apply({op, a.width, a.width}, a, b); }
  Value binary(Op op, Value a, uint64_t b) { return binary(op, a, constant(b, a.width)); }
  Value unary(Op op, Value a) { return apply({op, a.width, a.width}, a); }
  Value add(Value a, Value b) { return binary(Op::Add, a, b); }
  Value add(Value a, uint64_t b) { return binary(Op::Add, a, b); }
  Value sub(Value a, Value b) { return binary(Op::Sub, a, b); }
  Value both(Value a, Value b) { return binary(Op::And, a, b); }
  Value either(Value a, Value b) { return binary(Op::Or, a, b); }
  Value invert(Value a) { return binary(Op::Xor, a, ~0ULL); }
  Value implies(Value a, Value b) { return either(invert(a), b); }
  Value equal(Value a, Value b) { return apply({Op::Equal, 1, a.width}, a, b); }
  Value equal(Value a, uint64_t b) { return equal(a, constant(b, a.width)); }
  Value differ(Value a, Value b) { return invert(equal(a, b)); }
  Value nonzero(Value a) { return invert(equal(a, 0)); }
  Value less(Value a, Value b, bool is_signed = false) {
    return apply({is_signed ? Op::LessSigned : Op::LessUnsigned, 1, a.width}, a, b);
  }
  Value select(Value condition, Value a, Value b) { return apply({Op::Select, a.width, 1}, condition, a, b); }
  Value minimum(Value a, Value b, bool is_signed) { return select(less(b, a, is_signed), b, a); }
  Value maximum(Value a, Value b, bool is_signed) { return select(less(a, b, is_signed), b, a); }
  Value resize(Value a, unsigned width, bool is_signed = false);
  Value extract(Value a, unsigned lowest, unsigned width);
  Value concatenate(Value high, Value low);

  Value float_op(Op op, Format format, Rounding rounding, Value a, Value b = {}, Value c = {}) {
    return apply({op, a.width, a.width, format, format, rounding}, a, b, c);
  }
  Value float_equal(Value a, Value b, Format format) { return apply({Op::FloatEqual, 1, a.width, format}, a, b); }
  Value float_less(Value a, Value b, Format format) { return apply({Op::FloatLess, 1, a.width, format}, a, b); }
  Value magnitude(Value a) { return binary(Op::And, a, low_bits(a.width - 1)); }
  Value is_nan(Value a, Format format);
  Value flush_subnormal(Value a, Format format);
  // As fminf and fmaxf: a NaN yields the other operand, and -0 is below +0.
  Value float_extreme(Value a, Value b, Format format, bool largest);

 protected:
  // Called when an operand is unknown, which for plain Algebra is a programming error.
  virtual Value record(Operation operation, Value a, Value b, Value c);
};

}  // namespace warpproof
