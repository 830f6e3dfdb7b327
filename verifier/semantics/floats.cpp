#include "verifier/semantics/floats.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

namespace warpproof {

namespace {

constexpr int wide_digits = std::numeric_limits<long double>::digits;
static_assert(wide_digits >= 64, "long double must hold any 64-bit integer exactly");

long double to_integral(long double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Zero: return std::trunc(value);
    case Rounding::Down: return std::floor(value);
    case Rounding::Up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

template <class Real>
Real arithmetic(Op op, Real a, Real b, Real c) {
  switch (op) {
    case Op::FloatAdd: return a + b;
    case Op::FloatMul: return a * b;
    case Op::FloatDiv: return a / b;
    case Op::FloatFma: return std::fma(a, b, c);
    default: return std::sqrt(a);
  }
}

template <class Real, class Bits>
uint64_t native(Operation operation, Bits a, Bits b, Bits c) {
  const Real result = arithmetic(operation.op, std::bit_cast<Real>(a), std::bit_cast<Real>(b), std::bit_cast<Real>(c));
  return std::isnan(result) ? layout_of(operation.format).nan() : std::bit_cast<Bits>(result);
}

long double directed(int mode, Op op, long double a, long double b, long double c) {
  // Volatile keeps the compiler from moving the arithmetic across the mode switches.
  const volatile long double first = a;
  std::fesetround(mode);
  const volatile long double result = arithmetic<long double>(op, first, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

// Rounding to odd in a wider format makes the second rounding exact.
long double round_to_odd(Operation operation, long double a, long double b, long double c) {
  const long double below = directed(FE_DOWNWARD, operation.op, a, b, c);
  const long double above = directed(FE_UPWARD, operation.op, a, b, c);
  if (below == above || std::isnan(below)) return operation.rounding == Rounding::Down ? below : above;
  int exponent = 0;
  const long double significand = std::ldexp(std::frexp(below, &exponent), wide_digits);
  return std::fmod(significand, 2.0L) != 0 ? below : above;
}

uint64_t to_integer(Operation operation, long double value) {
  if (std::isnan(value)) return 0;
  value = to_integral(value, operation.rounding);
  if (operation.op == Op::FloatToUnsigned)
    return uint64_t(std::clamp<long double>(value, 0, low_bits(operation.width)));
  const long double largest = low_bits(operation.width - 1);
  return int64_t(std::clamp(value, -largest - 1, largest));
}

}  // namespace

long double decode(uint64_t bits, Format format) {
  if (format == Format::Single) return std::bit_cast<float>(uint32_t(bits));
  if (format == Format::Double) return std::bit_cast<double>(bits);
  if (format == Format::Brain) return std::bit_cast<float>(uint32_t(bits << 16));
  const int exponent = int(bits >> 10 & 31), fraction = int(bits & 1023);
  long double magnitude = std::ldexp(exponent ? fraction + 1024 : fraction, std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -magnitude : magnitude;
}

uint64_t encode(long double value, Format format, Rounding rounding) {
  const FloatLayout layout = layout_of(format);
  if (std::isnan(value)) return layout.nan();
  const uint64_t sign = std::signbit(value) ? layout.sign() : 0;
  if (std::isinf(value)) return sign | layout.infinity();
  if (value == 0) return sign;
  const int exponent = std::clamp(std::ilogb(value), 1 - layout.bias(), layout.bias() + 1);
  if (exponent > layout.bias()) {
    const bool away = rounding == Rounding::Nearest || rounding == (sign ? Rounding::Down : Rounding::Up);
    return sign | (layout.infinity() - !away);
  }
  const long double scaled = std::ldexp(value, int(layout.fraction_bits) - exponent);
  // The hidden bit, and a carry out of the fraction, add to the exponent field.
  return sign | ((uint64_t(exponent + layout.bias() - 1) << layout.fraction_bits) +
                 uint64_t(std::fabs(to_integral(scaled, rounding))));
}

uint64_t evaluate_float(Operation operation, uint64_t a, uint64_t b, uint64_t c) {
  const auto real = [&](uint64_t bits) { return decode(bits, operation.format); };
  const auto rounded = [&](long double value) { return encode(value, operation.target, operation.rounding); };
  switch (operation.op) {
    case Op::FloatEqual: return real(a) == real(b);
    case Op::FloatLess: return real(a) < real(b);
    case Op::FloatToIntegral: return rounded(to_integral(real(a), operation.rounding));
    case Op::FloatToFloat: return rounded(real(a));
    case Op::FloatToSigned:
    case Op::FloatToUnsigned: return to_integer(operation, real(a));
    case Op::SignedToFloat: return rounded(to_signed(a, operation.from));
    case Op::UnsignedToFloat: return rounded(a);
    default: break;
  }
  if (operation.rounding == Rounding::Nearest && operation.format == Format::Single)
    return native<float, uint32_t>(operation, a, b, c);
  if (operation.rounding == Rounding::Nearest && operation.format == Format::Double)
    return native<double, uint64_t>(operation, a, b, c);
  return rounded(round_to_odd(operation, real(a), real(b), real(c)));
}

}  // namespace warpproof
