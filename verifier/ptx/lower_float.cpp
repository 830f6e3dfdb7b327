// Floating-point arithmetic, in every format and packed.
#include <set>

#include "verifier/ptx/lowering.hpp"
#include "verifier/semantics/maths.hpp"

namespace warpproof::ptx {

namespace {

class FloatInstruction {
 public:
  FloatInstruction(Lowering& lowering, Decoded& instruction)
      : lowering_(lowering),
        ir_(lowering.ir),
        instruction_(instruction),
        type_(instruction.type()),
        layout_(layout_of(type_.format)),
        rounding_(instruction.take_one({"rn", "rz", "rm", "rp"})),
        approximation_(instruction.take_one({"approx", "full"})),
        flushes_(instruction.take("ftz")),
        saturates_(instruction.take("sat")),
        rectifies_(instruction.take("relu")),
        spreads_nan_(instruction.take("NaN")) {}

  Value result() {
    Value packed;
    for (lane_ = 0; lane_ < type_.lanes; ++lane_) {
      Value value = flushed(compute());
      if (saturates_) value = saturate(ir_, value, type_.format);
      const Value zero = constant(0, type_.width);
      if (rectifies_)
        value = ir_.select(ir_.either(ir_.float_less(value, zero, type_.format), ir_.equal(value, layout_.sign())),
                           zero, value);
      packed = lane_ ? ir_.concatenate(value, packed) : value;
    }
    return packed;
  }

 private:
  Value flushed(Value value) { return flushes_ ? ir_.flush_subnormal(value, type_.format) : value; }
  Value negated(Value value) { return ir_.binary(Op::Xor, value, layout_.sign()); }
  Value source(unsigned index) {
    return flushed(ir_.extract(lowering_.read(instruction_[index], type_), lane_ * type_.width, type_.width));
  }
  Value arithmetic(Op op, Value a, Value b = {}, Value c = {}) {
    const Rounding rounding = Rounding(rounding_.value_or(0));
    const Value result = ir_.float_op(op, type_.format, rounding, a, b, c);
    if (!flushes_ || op == Op::FloatAdd || op == Op::FloatSqrt) return result;
    // .ftz rounds as if exponents had no lower limit, so what only the subnormals' coarser spacing
    // would round up to the least normal number is flushed.
    const auto doubled = [&](Value value) {
      return value.width ? ir_.float_op(Op::FloatAdd, type_.format, Rounding::Nearest, value, value) : value;
    };
    const Value least = constant(1ULL << layout_.fraction_bits, type_.width);
    const Value twice = ir_.magnitude(ir_.float_op(op, type_.format, rounding, doubled(a), b, doubled(c)));
    const Value tiny = ir_.both(ir_.equal(ir_.magnitude(result), least), ir_.less(twice, ir_.add(least, least)));
    return ir_.select(tiny, ir_.binary(Op::And, result, layout_.sign()), result);
  }
  bool may_fuse() const { return !rounding_ && !saturates_ && type_.lanes == 1; }

  Value sum(bool subtracts) {
    const auto with_sign = [&](Value value) { return subtracts ? negated(value) : value; };
    if (const auto factors = lowering_.product(instruction_[1]); factors && may_fuse())
      return arithmetic(Op::FloatFma, factors->first, factors->second, with_sign(source(2)));
    if (const auto factors = lowering_.product(instruction_[2]); factors && may_fuse())
      return arithmetic(Op::FloatFma, with_sign(factors->first), factors->second, source(1));
    return arithmetic(Op::FloatAdd, source(1), with_sign(source(2)));
  }

  Value extreme(bool largest) {
    if (instruction_.size() != 3) throw NotSupported{};
    const Value a = source(1), b = source(2), chosen = ir_.float_extreme(a, b, type_.format, largest);
    if (!spreads_nan_) return chosen;
    const Value any_nan = ir_.either(ir_.is_nan(a, type_.format), ir_.is_nan(b, type_.format));
    return ir_.select(any_nan, constant(layout_.nan(), type_.width), chosen);
  }

  Value approximate() {
    const auto maths = find_maths(std::string(instruction_.opcode) + (approximation_ == 0U ? ".approx" : ".full"));
    if (!maths || type_.format != Format::Single) throw NotSupported{"its error has no documented bound"};
    const Value second = maths->arguments == 2 ? source(2) : Value{};
    return ir_.emit(Opcode::Maths, maths->function, {source(1), second}, 32).result;
  }

  Value compute() {
    const std::string_view opcode = instruction_.opcode;
    if (approximation_) return approximate();
    if (opcode == "add" || opcode == "sub") return sum(opcode == "sub");
    if (opcode == "mul") {
      if (may_fuse()) lowering_.note_product(instruction_[0], source(1), source(2));
      return arithmetic(Op::FloatMul, source(1), source(2));
    }
    if (opcode == "fma" || opcode == "mad") return arithmetic(Op::FloatFma, source(1), source(2), source(3));
    if (opcode == "div") return arithmetic(Op::FloatDiv, source(1), source(2));
    if (opcode == "rcp") return arithmetic(Op::FloatDiv, constant(layout_.one(), type_.width), source(1));
    if (opcode == "sqrt") return arithmetic(Op::FloatSqrt, source(1));
    if (opcode == "neg") return negated(source(1));
    if (opcode == "abs") return ir_.magnitude(source(1));
    if (opcode == "min" || opcode == "max") return extreme(opcode == "max");
    if (opcode == "copysign")
      return ir_.either(ir_.binary(Op::And, source(1), layout_.sign()), ir_.magnitude(source(2)));
    throw NotSupported{};
  }

  Lowering& lowering_;
  Builder& ir_;
  Decoded& instruction_;
  Type type_;
  FloatLayout layout_;
  std::optional<unsigned> rounding_, approximation_;
  bool flushes_, saturates_, rectifies_, spreads_nan_;
  unsigned lane_ = 0;
};

}  // namespace

Value saturate(Algebra& algebra, Value value, Format format) {
  const Value zero = constant(0, value.width), one = constant(layout_of(format).one(), value.width);
  const Value capped = algebra.select(algebra.float_less(one, value, format), one, value);
  return algebra.select(algebra.float_less(zero, value, format), capped, zero);
}

bool lower_float(Lowering& lowering, Decoded& instruction) {
  static const std::set<std::string_view> opcodes{"add",  "sub",   "mul", "fma", "mad", "div", "rcp",
                                                  "sqrt", "rsqrt", "neg", "abs", "min", "max", "copysign",
                                                  "ex2",  "lg2",   "sin", "cos", "tanh"};
  if (!opcodes.contains(instruction.opcode) || !instruction.type().is_float()) return false;
  lowering.write(instruction[0], FloatInstruction(lowering, instruction).result());
  return true;
}

}  // namespace warpproof::ptx
