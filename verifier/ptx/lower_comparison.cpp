// Comparison and selection.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

// A comparison is the set of orderings for which it holds.
enum Ordering : uint8_t { Less = 1, Same = 2, Greater = 4, Unordered = 8 };

unsigned take_orderings(Decoded& instruction) {
  if (const auto index = instruction.take_one({"lo", "", "ls", "hi", "", "hs"})) return *index + 1;
  return 1 + instruction.require_one(
                 {"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
}

Value compare(Builder& ir, unsigned orderings, Type type, Value a, Value b) {
  const unsigned every = type.is_float() ? 15 : 7;
  if (std::popcount(orderings) > std::popcount(every) / 2)
    return ir.invert(compare(ir, every & ~orderings, type, a, b));
  const auto less = [&](Value x, Value y) {
    return type.is_float() ? ir.float_less(x, y, type.format) : ir.less(x, y, type.is_signed());
  };
  Value holds = truth(false);
  if (orderings & Less) holds = less(a, b);
  if (orderings & Greater) holds = ir.either(holds, less(b, a));
  if (orderings & Same) holds = ir.either(holds, type.is_float() ? ir.float_equal(a, b, type.format) : ir.equal(a, b));
  if (orderings & Unordered) holds = ir.either(holds, ir.either(ir.is_nan(a, type.format), ir.is_nan(b, type.format)));
  return holds;
}

void set(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const bool to_predicate = instruction.opcode == "setp";
  const Type type = instruction.type(to_predicate ? 0 : 1);
  if (type.lanes != 1) throw NotSupported{};
  const bool flushes = instruction.take("ftz");
  const auto source = [&](unsigned index) {
    const Value value = lowering.read(instruction[index], type);
    return flushes ? ir.flush_subnormal(value, type.format) : value;
  };
  const Value compared = compare(ir, take_orderings(instruction), type, source(1), source(2));
  const auto logic = instruction.take_one({"and", "or", "xor"});
  const auto combined = [&](Value value) {
    return logic ? ir.binary(Op(unsigned(Op::And) + *logic), value, lowering.read(instruction[3], 1)) : value;
  };
  const Value holds = ir.copy(combined(compared));
  if (!to_predicate) {
    const Type target = instruction.type();
    const uint64_t yes = target.is_float() ? layout_of(target.format).one() : ~0ULL;
    return lowering.write(instruction[0], ir.select(holds, constant(yes, target.width), constant(0, target.width)));
  }
  if (instruction[0].kind != Operand::Pair) return lowering.write(instruction[0], holds);
  lowering.write(instruction[0].parts[1], combined(ir.invert(compared)));
  lowering.write(instruction[0].parts[0], holds);
}

Value classify(Builder& ir, Decoded& instruction, Value a) {
  const FloatLayout layout = layout_of(instruction.type().format);
  const Value size = ir.magnitude(a), infinity = constant(layout.infinity(), a.width);
  const Value subnormal = ir.both(ir.nonzero(size), ir.less(size, constant(1ULL << layout.fraction_bits, a.width)));
  const Value finite = ir.less(size, infinity), nan = ir.less(infinity, size);
  const Value answers[] = {
      finite, ir.equal(size, infinity), ir.invert(nan), nan, ir.both(finite, ir.invert(subnormal)), subnormal};
  return answers[instruction.require_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})];
}

}  // namespace

bool lower_comparison(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const std::string_view opcode = instruction.opcode;
  const auto source = [&](unsigned index) { return lowering.read(instruction[index], instruction.type()); };
  if (opcode == "setp" || opcode == "set") {
    set(lowering, instruction);
  } else if (opcode == "selp") {
    lowering.write(instruction[0], ir.select(lowering.read(instruction[3], 1), source(1), source(2)));
  } else if (opcode == "slct") {
    const Type tested = instruction.type(1);
    const Value chooses =
        compare(ir, Same | Greater, tested, lowering.read(instruction[3], tested), constant(0, tested.width));
    lowering.write(instruction[0], ir.select(chooses, source(1), source(2)));
  } else if (opcode == "testp") {
    lowering.write(instruction[0], classify(ir, instruction, source(1)));
  } else {
    return false;
  }
  return true;
}

}  // namespace warpproof::ptx
