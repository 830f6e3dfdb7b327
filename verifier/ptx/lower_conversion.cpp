// cvt, between every pair of integer and float types.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

struct Conversion {
  Type to, from;
  std::optional<unsigned> rounding, integral;
  bool flushes, saturates;

  Operation operation(Op op) const {
    return {op, to.width, from.width, from.format, to.format, Rounding(integral.value_or(rounding.value_or(0)))};
  }
};

Value between_integers(Builder& ir, const Conversion& conversion, Value value) {
  const Type to = conversion.to, from = conversion.from;
  value = ir.resize(value, conversion.saturates ? 64 : to.width, from.is_signed());
  if (!conversion.saturates) return value;
  const uint64_t largest = low_bits(to.width - to.is_signed());
  if (from.is_signed()) value = ir.maximum(value, constant(to.is_signed() ? ~largest : 0, 64), true);
  if (largest != ~0ULL) value = ir.minimum(value, constant(largest, 64), from.is_signed());
  return ir.resize(value, to.width);
}

Value convert(Builder& ir, const Conversion& conversion, Value value) {
  const Type to = conversion.to, from = conversion.from;
  if (!to.is_float() && !from.is_float()) return between_integers(ir, conversion, value);
  const auto flushed = [&](Value bits, Type type) {
    return conversion.flushes && type.is_float() && type.format == Format::Single
               ? ir.flush_subnormal(bits, type.format)
               : bits;
  };
  value = flushed(value, from);
  if (!to.is_float()) {
    const Value number =
        ir.apply(conversion.operation(to.is_signed() ? Op::FloatToSigned : Op::FloatToUnsigned), value);
    if (from.width < 64 && to.width < 64) return number;
    return ir.select(ir.is_nan(value, from.format), constant(1ULL << (to.width - 1), to.width), number);
  }
  const Op op = !from.is_float()      ? (from.is_signed() ? Op::SignedToFloat : Op::UnsignedToFloat)
                : conversion.integral ? Op::FloatToIntegral
                                      : Op::FloatToFloat;
  Value rounded = flushed(ir.apply(conversion.operation(op), value), to);
  if (conversion.flushes && op == Op::FloatToFloat && from.width == 64 && to.width == 32) {
    // As in arithmetic, .ftz flushes what only the subnormals' spacing rounds up to a normal number.
    const Value twice =
        ir.apply(conversion.operation(op), ir.float_op(Op::FloatAdd, from.format, Rounding::Nearest, value, value));
    const FloatLayout layout = layout_of(to.format);
    rounded = ir.select(ir.less(ir.magnitude(twice), constant(2ULL << layout.fraction_bits, 32)),
                        ir.binary(Op::And, rounded, layout.sign()), rounded);
  }
  value = rounded;
  return conversion.saturates ? saturate(ir, value, to.format) : value;
}

}  // namespace

bool lower_conversion(Lowering& lowering, Decoded& instruction) {
  if (instruction.opcode != "cvt") return false;
  const Conversion conversion{instruction.type(0),
                              instruction.type(1),
                              instruction.take_one({"rn", "rz", "rm", "rp"}),
                              instruction.take_one({"rni", "rzi", "rmi", "rpi"}),
                              instruction.take("ftz"),
                              instruction.take("sat")};
  if (conversion.from.lanes != 1) throw NotSupported{};
  const auto converted = [&](unsigned index) {
    return convert(lowering.ir, conversion, lowering.read(instruction[index], conversion.from));
  };
  const Value result = conversion.to.lanes == 2 ? lowering.ir.concatenate(converted(1), converted(2)) : converted(1);
  lowering.write(instruction[0], result, conversion.to.is_signed());
  return true;
}

}  // namespace warpproof::ptx
