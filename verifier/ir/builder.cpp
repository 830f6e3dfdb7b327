#include "verifier/ir/builder.hpp"

#include "verifier/support/errors.hpp"

namespace warpproof {

namespace {
constexpr size_t max_instructions = 4'000'000;
}

Instruction& Builder::append(const Instruction& instruction) {
  if (routine_.code.size() == max_instructions)
    throw Undecided(routine_.name + " has more than 4 million instructions once its calls are inlined");
  return routine_.code.emplace_back(instruction);
}

Value Builder::record(Operation operation, Value a, Value b, Value c) {
  return append({Opcode::Compute, operation, {}, 0, site, fresh(operation.width), {a, b, c}}).result;
}

void Builder::assign(Value target, Value value) {
  append({Opcode::Compute, {Op::Resize, target.width, value.width}, {}, 0, site, target, {value}});
}

Value Builder::copy(Value value) {
  const Value target = fresh(value.width);
  assign(target, value);
  return target;
}

Value Builder::load(Value pointer, Access access) {
  Instruction& instruction = emit(Opcode::Load, 0, {pointer}, access.size * 8);
  instruction.access = access;
  return instruction.result;
}

void Builder::store(Value pointer, Value value, Access access) {
  emit(Opcode::Store, 0, {pointer, value}).access = access;
}

Value Builder::atomic(Update update, Value pointer, Value a, Value b, Access access, Format format) {
  Instruction& instruction = emit(Opcode::Atomic, update, {pointer, a, b}, access.size * 8);
  instruction.access = access;
  instruction.operation.format = format;
  return instruction.result;
}

void Builder::fence(Order order, Scope scope, Proxy proxy) { emit(Opcode::Fence).access = {order, scope, proxy}; }

Label Builder::label() {
  labels_.push_back(0);
  return Label(labels_.size() - 1);
}

void Builder::place(Label label) { labels_[uint32_t(label)] = routine_.code.size(); }

void Builder::jump(Label label, Value condition) {
  if (!condition.is(0)) emit(Opcode::Jump, label, {condition});
}

void Builder::finish() {
  for (Instruction& instruction : routine_.code)
    if (instruction.code == Opcode::Jump) instruction.detail = labels_[instruction.detail];
}

}  // namespace warpproof
