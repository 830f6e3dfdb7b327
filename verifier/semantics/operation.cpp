#include "verifier/semantics/operation.hpp"

#include <algorithm>
#include <bit>

#include "verifier/semantics/floats.hpp"

namespace warpproof {

namespace {

uint64_t reverse(uint64_t bits, unsigned width) {
  uint64_t reversed = 0;
  for (unsigned i = 0; i < width; ++i) reversed |= (bits >> i & 1) << (width - 1 - i);
  return reversed;
}

uint64_t evaluate_unmasked(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  const unsigned width = operation.from;
  const auto sign = [width](uint64_t bits) { return to_signed(bits, width); };
  switch (operation.op) {
    case Op::Resize: return a;
    case Op::SignExtend: return sign(a);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::MulHighUnsigned: return uint64_t(__uint128_t(a) * b >> width);
    case Op::MulHighSigned: return uint64_t(__int128_t(sign(a)) * sign(b) >> width);
    case Op::DivUnsigned: return b ? a / b : ~0ULL;
    case Op::DivSigned: return b ? uint64_t(__int128_t(sign(a)) / sign(b)) : sign(a) < 0 ? 1 : ~0ULL;
    case Op::RemUnsigned: return b ? a % b : a;
    case Op::RemSigned: return b ? uint64_t(__int128_t(sign(a)) % sign(b)) : a;
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::ShiftLeft: return b < width ? a << b : 0;
    case Op::ShiftRightUnsigned: return b < width ? a >> b : 0;
    case Op::ShiftRightSigned: return sign(a) >> std::min<uint64_t>(b, 63);
    case Op::Equal: return a == b;
    case Op::LessUnsigned: return a < b;
    case Op::LessSigned: return sign(a) < sign(b);
    case Op::Select: return a ? b : c;
    case Op::CountOnes: return std::popcount(a);
    case Op::CountLeadingZeros: return width - std::bit_width(a);
    case Op::ReverseBits: return reverse(a, width);
    default: return evaluate_float(operation, a, b, c);
  }
}

}  // namespace

uint64_t evaluate(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  return evaluate_unmasked(operation, a, b, c) & low_bits(operation.width);
}

}  // namespace warpproof
