#include "verifier/smt/translation.hpp"

#include <cmath>

namespace warpproof::smt {

namespace {

using z3::expr;

// Z3's C functions report running out of memory only through the context.
expr checked(z3::context& context, Z3_ast made) {
  context.check_error();
  return {context, made};
}

expr bits_of(const expr& value) {
  return value.is_bool() ? z3::ite(value, value.ctx().bv_val(1, 1), value.ctx().bv_val(0, 1)) : value;
}

expr number(const expr& like, uint64_t bits) { return like.ctx().bv_val(bits, like.get_sort().bv_size()); }

z3::sort float_sort(z3::context& context, Format format) {
  return context.fpa_sort(layout_of(format).exponent_bits, layout_of(format).fraction_bits + 1);
}

expr is_nan(const expr& a, Format format) {
  return z3::ugt(a & number(a, layout_of(format).sign() - 1), number(a, layout_of(format).infinity()));
}

// Comparisons stay in the theory of bit-vectors, which is much faster.
expr compare_floats(Operation operation, const expr& a, const expr& b) {
  const auto signed_magnitude = [&](const expr& x) {
    return z3::ite(x < number(x, 0), -(x & number(x, layout_of(operation.format).sign() - 1)), x);
  };
  const expr numbers = !is_nan(a, operation.format) && !is_nan(b, operation.format);
  if (operation.op == Op::FloatLess) return numbers && signed_magnitude(a) < signed_magnitude(b);
  return numbers && (a == b || z3::shl(a | b, 1) == number(a, 0));
}

expr rounding_mode(z3::context& context, Rounding rounding) {
  constexpr decltype(&Z3_mk_fpa_rne) modes[] = {Z3_mk_fpa_rne, Z3_mk_fpa_rtz, Z3_mk_fpa_rtn, Z3_mk_fpa_rtp};
  return checked(context, modes[unsigned(rounding)](context));
}

expr saturating_integer(Operation operation, const expr& bits, const expr& real, const expr& mode) {
  z3::context& context = real.ctx();
  const bool is_signed = operation.op == Op::FloatToSigned;
  const uint64_t largest = low_bits(operation.width - is_signed), smallest = is_signed ? largest + 1 : 0;
  // Doubles hold every value of the narrower formats and both limits exactly.
  const z3::sort wide = float_sort(context, Format::Double);
  const expr widened = checked(context, Z3_mk_fpa_to_fp_float(context, mode, real, wide));
  const expr whole = checked(context, Z3_mk_fpa_round_to_integral(context, mode, widened));
  const double limit = std::ldexp(1.0, operation.width - is_signed);
  const expr converted =
      checked(context, (is_signed ? Z3_mk_fpa_to_sbv : Z3_mk_fpa_to_ubv)(context, mode, whole, operation.width));
  return z3::ite(
      is_nan(bits, operation.format), number(converted, 0),
      z3::ite(whole >= context.fpa_val(limit), number(converted, largest),
              z3::ite(whole <= context.fpa_val(is_signed ? -limit : 0.0), number(converted, smallest), converted)));
}

expr rounded(Operation operation, const expr& a, const expr& b, const expr& c) {
  z3::context& context = a.ctx();
  const expr mode = rounding_mode(context, operation.rounding);
  const z3::sort target = float_sort(context, operation.target);
  const auto real = [&](const expr& bits) { return bits.mk_from_ieee_bv(float_sort(context, operation.format)); };
  const auto encoded = [&](Z3_ast made) {
    const expr result = checked(context, made), bits = result.mk_to_ieee_bv();
    return z3::ite(result.mk_is_nan(), number(bits, layout_of(operation.target).nan()), bits);
  };
  switch (operation.op) {
    case Op::FloatAdd: return encoded(Z3_mk_fpa_add(context, mode, real(a), real(b)));
    case Op::FloatMul: return encoded(Z3_mk_fpa_mul(context, mode, real(a), real(b)));
    case Op::FloatDiv: return encoded(Z3_mk_fpa_div(context, mode, real(a), real(b)));
    case Op::FloatFma: return encoded(Z3_mk_fpa_fma(context, mode, real(a), real(b), real(c)));
    case Op::FloatSqrt: return encoded(Z3_mk_fpa_sqrt(context, mode, real(a)));
    case Op::FloatToIntegral: return encoded(Z3_mk_fpa_round_to_integral(context, mode, real(a)));
    case Op::FloatToFloat: return encoded(Z3_mk_fpa_to_fp_float(context, mode, real(a), target));
    case Op::SignedToFloat: return encoded(Z3_mk_fpa_to_fp_signed(context, mode, a, target));
    case Op::UnsignedToFloat: return encoded(Z3_mk_fpa_to_fp_unsigned(context, mode, a, target));
    default: return saturating_integer(operation, a, real(a), mode);
  }
}

expr count_or_reverse(Op op, const expr& a, unsigned width) {
  expr result = op == Op::ReverseBits ? a.extract(0, 0) : number(a, op == Op::CountOnes ? 0 : width);
  for (unsigned bit = op == Op::ReverseBits; bit < width; ++bit) {
    const expr one = a.extract(bit, bit);
    if (op == Op::ReverseBits) result = z3::concat(result, one);
    else if (op == Op::CountOnes) result = result + z3::zext(one, width - 1);
    else result = z3::ite(one == number(one, 1), number(a, width - 1 - bit), result);
  }
  return result;
}

expr on_bit_vectors(Operation operation, const expr& a, const expr& b, const expr& c) {
  const unsigned from = operation.from, width = operation.width;
  switch (operation.op) {
    case Op::Resize: return width > from ? z3::zext(a, width - from) : a.extract(width - 1, 0);
    case Op::SignExtend: return z3::sext(a, width - from);
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::MulHighUnsigned: return (z3::zext(a, width) * z3::zext(b, width)).extract(2 * width - 1, width);
    case Op::MulHighSigned: return (z3::sext(a, width) * z3::sext(b, width)).extract(2 * width - 1, width);
    // Z3's reference leaves division by zero undefined.
    case Op::DivUnsigned: return z3::ite(b == 0, ~b, z3::udiv(a, b));
    case Op::DivSigned: return z3::ite(b == 0, z3::ite(a < 0, number(a, 1), ~b), a / b);
    case Op::RemUnsigned: return z3::ite(b == 0, a, z3::urem(a, b));
    case Op::RemSigned: return z3::ite(b == 0, a, z3::srem(a, b));
    case Op::And: return a & b;
    case Op::Or: return a | b;
    case Op::Xor: return a ^ b;
    case Op::ShiftLeft: return z3::shl(a, b);
    case Op::ShiftRightUnsigned: return z3::lshr(a, b);
    case Op::ShiftRightSigned: return z3::ashr(a, b);
    case Op::LessUnsigned: return z3::ult(a, b);
    case Op::LessSigned: return a < b;
    case Op::FloatEqual:
    case Op::FloatLess: return compare_floats(operation, a, b);
    default: return rounds(operation.op) ? rounded(operation, a, b, c) : count_or_reverse(operation.op, a, width);
  }
}

}  // namespace

expr translate(Operation operation, const expr& a, const expr& b, const expr& c) {
  if (operation.op == Op::Select) return z3::ite(a, b, c);
  if (operation.op == Op::Equal) return a == b;
  if (a.is_bool() && operation.op == Op::And) return a && b;
  if (a.is_bool() && operation.op == Op::Or) return a || b;
  if (a.is_bool() && operation.op == Op::Xor) return b.is_true() ? !a : !(a == b);
  const expr result = on_bit_vectors(operation, bits_of(a), bits_of(b), bits_of(c));
  return operation.width == 1 && !result.is_bool() ? result == number(result, 1) : result;
}

expr literal(z3::context& context, Value value) {
  return value.width <= 1 ? context.bool_val(value.bits) : context.bv_val(value.bits, value.width);
}

expr declare(z3::context& context, const std::string& name, unsigned width) {
  return width == 1 ? context.bool_const(name.c_str()) : context.bv_const(name.c_str(), width);
}

uint64_t read(const z3::model& model, const expr& expression) {
  const bool is_value = expression.is_numeral() || expression.is_true() || expression.is_false();
  const expr value = is_value ? expression : model.eval(expression, true);
  return value.is_bool() ? value.is_true() : value.get_numeral_uint64();
}

}  // namespace warpproof::smt
