// Integer arithmetic (PTX manual: "Integer Arithmetic Instructions", "Extended-Precision").
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

Value multiply(Builder& ir, Decoded& instruction, Value a, Value b) {
  const bool is_signed = instruction.type().is_signed();
  const unsigned half = instruction.require_one({"lo", "hi", "wide"});
  if (instruction.opcode.ends_with("24")) {
    const auto factor = [&](Value value) { return ir.resize(ir.resize(value, 24), 64, is_signed); };
    return ir.extract(ir.binary(Op::Mul, factor(a), factor(b)), half == 1 ? 16 : 0, 32);
  }
  if (half == 0) return ir.binary(Op::Mul, a, b);
  if (half == 1) return ir.binary(is_signed ? Op::MulHighSigned : Op::MulHighUnsigned, a, b);
  if (a.width > 32) throw NotSupported{};
  return ir.binary(Op::Mul, ir.resize(a, a.width * 2, is_signed), ir.resize(b, a.width * 2, is_signed));
}

// a + b or a - b, with the carry in of addc, subc and madc and the carry out of .cc.
Value sum(Lowering& lowering, Decoded& instruction, Value a, Value b, bool subtracts) {
  Builder& ir = lowering.ir;
  const Op op = subtracts ? Op::Sub : Op::Add;
  if (instruction.take("sat")) {
    const Value exact = ir.binary(op, ir.resize(a, 64, true), ir.resize(b, 64, true));
    return ir.resize(ir.maximum(ir.minimum(exact, constant(INT32_MAX, 64), true), constant(INT32_MIN, 64), true), 32);
  }
  const Value carry = instruction.opcode.ends_with('c') ? ir.resize(lowering.carry(), a.width) : constant(0, a.width);
  const Value partial = ir.binary(op, a, b), total = ir.binary(op, partial, carry);
  if (instruction.take("cc"))
    ir.assign(lowering.carry(), subtracts ? ir.either(ir.less(a, b), ir.less(partial, carry))
                                          : ir.either(ir.less(partial, a), ir.less(total, partial)));
  return total;
}

Value dot_product(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  Value total = lowering.read(instruction[3], 32);
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const auto byte = [&](unsigned which) {
      return ir.resize(ir.extract(lowering.read(instruction[which + 1], 32), shift, 8), 32,
                       instruction.type(which).is_signed());
    };
    total = ir.add(total, ir.binary(Op::Mul, byte(0), byte(1)));
  }
  return total;
}

std::optional<Value> compute(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const std::string_view opcode = instruction.opcode;
  const auto source = [&](unsigned index) { return lowering.read(instruction[index], instruction.type()); };
  const auto is_signed = [&] { return instruction.type().is_signed(); };
  if (opcode == "add" || opcode == "addc" || opcode == "sub" || opcode == "subc")
    return sum(lowering, instruction, source(1), source(2), opcode[0] == 's');
  if (opcode == "mul" || opcode == "mul24") return multiply(ir, instruction, source(1), source(2));
  if (opcode == "mad" || opcode == "madc" || opcode == "mad24") {
    const Value product = multiply(ir, instruction, source(1), source(2));
    return sum(lowering, instruction, product, lowering.read(instruction[3], product.width), false);
  }
  if (opcode == "div" || opcode == "rem") {
    const Op op = Op(unsigned(opcode == "div" ? Op::DivUnsigned : Op::RemUnsigned) + is_signed());
    const Value divisor = source(2);
    return ir.select(ir.equal(divisor, 0), lowering.undefined(divisor.width), ir.binary(op, source(1), divisor));
  }
  if (opcode == "neg" || opcode == "abs") {
    const Value a = source(1), zero = constant(0, a.width), negated = ir.sub(zero, a);
    return opcode == "neg" ? negated : ir.select(ir.less(a, zero, true), negated, a);
  }
  if (opcode == "min" || opcode == "max") {
    const Value a = source(1), b = source(2);
    const Value chosen = opcode == "min" ? ir.minimum(a, b, is_signed()) : ir.maximum(a, b, is_signed());
    return instruction.take("relu") ? ir.maximum(chosen, constant(0, a.width), true) : chosen;
  }
  if (opcode == "sad") {
    const Value a = source(1), b = source(2);
    return ir.add(source(3), ir.sub(ir.maximum(a, b, is_signed()), ir.minimum(a, b, is_signed())));
  }
  if (opcode == "dp4a") return dot_product(lowering, instruction);
  return std::nullopt;
}

}  // namespace

bool lower_integer(Lowering& lowering, Decoded& instruction) {
  const auto result = compute(lowering, instruction);
  if (result) lowering.write(instruction[0], *result);
  return result.has_value();
}

}  // namespace warpproof::ptx
