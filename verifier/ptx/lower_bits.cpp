// Moves, logic, shifts and bit fields.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

void move(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const Operand &target = instruction[0], &source = instruction[1];
  const unsigned width = instruction.type().total_width();
  const auto lane_width = [&](const Operand& vector) {
    if (vector.parts.empty() || width % vector.parts.size() != 0) throw NotSupported{};
    return unsigned(width / vector.parts.size());
  };
  Value value;
  if (source.kind != Operand::Vector) value = lowering.read(source, instruction.type());
  else
    for (const Operand& part : source.parts) {
      const Value next = lowering.read(part, lane_width(source));
      value = value.width ? ir.concatenate(next, value) : next;
    }
  if (value.width == 0) throw NotSupported{};
  if (target.kind != Operand::Vector) return lowering.write(target, value);
  for (unsigned i = 0; i < target.parts.size(); ++i)
    lowering.write(target.parts[i], ir.extract(value, i * lane_width(target), lane_width(target)));
}

// Shift counts are 32-bit and clamp at the width.
Value shift(Builder& ir, Op op, Value a, Value count) {
  if (a.width < 32) count = ir.minimum(count, constant(a.width, 32), false);
  return ir.binary(op, a, ir.resize(count, a.width));
}

Value low_mask(Builder& ir, Value length, unsigned width) {
  return ir.invert(shift(ir, Op::ShiftLeft, constant(~0ULL, width), length));
}

Value extract_field(Builder& ir, Value a, Value position, Value length, bool is_signed) {
  const Op right = is_signed ? Op::ShiftRightSigned : Op::ShiftRightUnsigned;
  const Value mask = low_mask(ir, length, a.width), field = ir.both(shift(ir, right, a, position), mask);
  if (!is_signed) return field;
  const Value top = ir.resize(shift(ir, right, a, ir.add(ir.add(position, length), ~0ULL)), 1);
  return ir.select(ir.both(top, ir.nonzero(length)), ir.either(field, ir.invert(mask)), field);
}

Value find_top_bit(Builder& ir, Decoded& instruction, Value a) {
  if (instruction.type().is_signed()) a = ir.binary(Op::Xor, a, ir.binary(Op::ShiftRightSigned, a, a.width - 1));
  const Value zeros = ir.resize(ir.unary(Op::CountLeadingZeros, a), 32);
  const Value found = instruction.take("shiftamt") ? zeros : ir.sub(constant(a.width - 1, 32), zeros);
  return ir.select(ir.equal(a, 0), constant(~0ULL, 32), found);
}

// fns: the |offset|-th set bit at or beyond `base`, upwards or downwards by the offset's sign.
Value find_nth_set(Builder& ir, Value mask, Value base, Value offset) {
  const Value zero = constant(0, 32), downwards = ir.less(offset, zero, true);
  const Value wanted = ir.select(downwards, ir.sub(zero, offset), offset);
  const Value from_base = ir.both(mask, ir.invert(low_mask(ir, base, 32)));
  const Value to_base = ir.both(mask, low_mask(ir, ir.add(base, 1), 32));
  Value found = constant(~0ULL, 32);
  for (unsigned bit = 0; bit < 32; ++bit) {
    const Value passed = ir.select(downwards, ir.binary(Op::And, to_base, ~low_bits(bit)),
                                   ir.binary(Op::And, from_base, low_bits(bit + 1)));
    const Value reached =
        ir.select(ir.equal(offset, 0), ir.equal(base, bit), ir.equal(ir.unary(Op::CountOnes, passed), wanted));
    found = ir.select(ir.both(ir.extract(mask, bit, 1), reached), constant(bit, 32), found);
  }
  return found;
}

Value permute_bytes(Builder& ir, Value bytes, Value selectors) {
  Value result;
  for (unsigned i = 0; i < 4; ++i) {
    const Value start = ir.binary(Op::Mul, ir.resize(ir.extract(selectors, 4 * i, 3), 64), 8);
    const Value byte = ir.resize(ir.binary(Op::ShiftRightUnsigned, bytes, start), 8);
    const Value chosen = ir.select(ir.extract(selectors, 4 * i + 3, 1), ir.binary(Op::ShiftRightSigned, byte, 7), byte);
    result = i ? ir.concatenate(chosen, result) : chosen;
  }
  return result;
}

Value truth_table(Builder& ir, const std::array<Value, 3>& inputs, uint64_t table) {
  Value result = constant(0, 32);
  for (unsigned row = 0; row < 8; ++row) {
    if (!(table >> row & 1)) continue;
    Value term = constant(~0ULL, 32);
    for (unsigned i = 0; i < 3; ++i) term = ir.both(term, row >> (2 - i) & 1 ? inputs[i] : ir.invert(inputs[i]));
    result = ir.either(result, term);
  }
  return result;
}

std::optional<Value> compute(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const std::string_view opcode = instruction.opcode;
  const auto source = [&](unsigned index) { return lowering.read(instruction[index], instruction.type()); };
  const auto word = [&](unsigned index) { return lowering.read(instruction[index], 32); };
  const auto byte = [&](unsigned index) { return ir.binary(Op::And, word(index), 0xff); };
  const auto count = [&](unsigned index, bool wraps) {
    return wraps ? ir.binary(Op::And, word(index), 31) : ir.minimum(word(index), constant(32, 32), false);
  };
  if (opcode == "and") return ir.both(source(1), source(2));
  if (opcode == "or") return ir.either(source(1), source(2));
  if (opcode == "xor") return ir.binary(Op::Xor, source(1), source(2));
  if (opcode == "not") return ir.invert(source(1));
  if (opcode == "cnot") return ir.equal(source(1), 0);
  if (opcode == "shl") return shift(ir, Op::ShiftLeft, source(1), word(2));
  if (opcode == "shr")
    return shift(ir, instruction.type().is_signed() ? Op::ShiftRightSigned : Op::ShiftRightUnsigned, source(1),
                 word(2));
  if (opcode == "popc") return ir.unary(Op::CountOnes, source(1));
  if (opcode == "clz") return ir.unary(Op::CountLeadingZeros, source(1));
  if (opcode == "brev") return ir.unary(Op::ReverseBits, source(1));
  if (opcode == "bfind") return find_top_bit(ir, instruction, source(1));
  if (opcode == "fns") return find_nth_set(ir, word(1), word(2), word(3));
  if (opcode == "bfe") return extract_field(ir, source(1), byte(2), byte(3), instruction.type().is_signed());
  if (opcode == "bfi") {
    const Value field = shift(ir, Op::ShiftLeft, low_mask(ir, byte(4), instruction.type().width), byte(3));
    return ir.either(ir.both(source(2), ir.invert(field)),
                     ir.both(shift(ir, Op::ShiftLeft, source(1), byte(3)), field));
  }
  if (opcode == "bmsk") {
    const bool wraps = instruction.require_one({"clamp", "wrap"});
    return shift(ir, Op::ShiftLeft, low_mask(ir, count(2, wraps), 32), count(1, wraps));
  }
  if (opcode == "shf") {
    const bool right = instruction.require_one({"l", "r"}), wraps = instruction.require_one({"clamp", "wrap"});
    const Value shifted =
        shift(ir, right ? Op::ShiftRightUnsigned : Op::ShiftLeft, ir.concatenate(word(2), word(1)), count(3, wraps));
    return ir.extract(shifted, right ? 0 : 32, 32);
  }
  if (opcode == "prmt") return permute_bytes(ir, ir.concatenate(word(2), word(1)), word(3));
  if (opcode == "lop3") return truth_table(ir, {word(1), word(2), word(3)}, instruction[4].number);
  return std::nullopt;
}

}  // namespace

bool lower_bits(Lowering& lowering, Decoded& instruction) {
  if (instruction.opcode == "mov") return move(lowering, instruction), true;
  const auto result = compute(lowering, instruction);
  if (result) lowering.write(instruction[0], *result);
  return result.has_value();
}

}  // namespace warpproof::ptx
