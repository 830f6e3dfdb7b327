// The primitive operations that every instruction is built from. All values are bit-vectors of
// 1 to 64 bits, held zero-extended; a truth value has one bit, and a float is its encoding.
#pragma once

#include <cstdint>

namespace warpproof {

enum class Op : uint8_t {
  Resize,  // zero-extends, truncates or copies
  SignExtend,
  Add,
  Sub,
  Mul,
  MulHighUnsigned,
  MulHighSigned,
  DivUnsigned,  // division and shifts are total, as in SMT-LIB
  DivSigned,
  RemUnsigned,
  RemSigned,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRightUnsigned,
  ShiftRightSigned,
  Equal,
  LessUnsigned,
  LessSigned,
  Select,
  CountOnes,
  CountLeadingZeros,
  ReverseBits,
  FloatEqual,
  FloatLess,
  // The operations from here on round.
  FloatAdd,
  FloatMul,
  FloatDiv,
  FloatFma,
  FloatSqrt,
  FloatToIntegral,
  FloatToFloat,
  FloatToSigned,  // saturates; NaN gives 0
  FloatToUnsigned,
  SignedToFloat,
  UnsignedToFloat,
};

enum class Format : uint8_t { Single, Double, Half, Brain };
enum class Rounding : uint8_t { Nearest, Zero, Down, Up };

struct Operation {
  Op op = Op::Resize;
  uint8_t width = 0;               // of the result
  uint8_t from = 0;                // width of the first operand
  Format format = Format::Single;  // of float operands
  Format target = Format::Single;  // of a float result
  Rounding rounding = Rounding::Nearest;

  bool operator==(const Operation&) const = default;
};

constexpr bool rounds(Op op) { return op >= Op::FloatAdd; }

constexpr unsigned arity(Op op) {
  if (op == Op::Select || op == Op::FloatFma) return 3;
  const bool counts = op >= Op::CountOnes && op <= Op::ReverseBits;
  return op <= Op::SignExtend || counts || op >= Op::FloatSqrt ? 1 : 2;
}

constexpr uint64_t low_bits(unsigned width) { return width >= 64 ? ~0ULL : (1ULL << width) - 1; }

constexpr int64_t to_signed(uint64_t bits, unsigned width) { return int64_t(bits << (64 - width)) >> (64 - width); }

uint64_t evaluate(Operation operation, uint64_t a, uint64_t b, uint64_t c);

}  // namespace warpproof
