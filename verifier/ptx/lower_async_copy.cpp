// cp.async. The copy may happen at any time up to the wait, so it touches both ends twice: the
// issue reads the source and makes the target undefined; the wait reads the source again and
// lands the data. Whatever comes between then races, or sees an undefined value.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

// A queue entry, one for each word in flight.
constexpr uint64_t target_field = 0, source_field = 8, group_field = 16, value_field = 24, mask_field = 28,
                   entry_bytes = 32;
constexpr Access word{.size = 4, .alignment = 4};

Value entry_at(Builder& ir, const Lowering::CopyQueue& queue, Value position) {
  return ir.add(queue.entries, ir.binary(Op::RemUnsigned, position, copy_queue_bytes));
}

// Touches only the bytes under the mask.
Value read_source(Builder& ir, Value source, Value mask, uint8_t alignment = 4) {
  const Value value = ir.copy(constant(0, 32));
  ir.when(ir.equal(mask, ~0ULL),
          [&] { ir.assign(value, ir.load(source, {.size = 4, .alignment = alignment, .global_only = true})); });
  ir.when(ir.differ(mask, constant(~0ULL, 32)), [&] {
    for (unsigned byte = 0; byte < 3; ++byte)
      ir.when(ir.extract(mask, 8 * byte, 1), [&] {
        const Value part =
            ir.load(ir.add(source, byte), {.size = 1, .alignment = uint8_t(byte ? 1 : alignment), .global_only = true});
        ir.assign(value, ir.either(value, ir.binary(Op::ShiftLeft, ir.resize(part, 32), 8ULL * byte)));
      });
  });
  return value;
}

// The last operand is the number of bytes to read, or a predicate that says to read none.
Value bytes_to_read(Lowering& lowering, Decoded& instruction, Value size) {
  if (instruction.size() <= 3) return size;
  if (lowering.is_predicate(instruction[3]))
    return lowering.ir.select(lowering.read(instruction[3], 1), constant(0, 32), size);
  const Value stated = lowering.read(instruction[3], 32);
  lowering.forbid(lowering.ir.less(size, stated), "the source size of a cp.async is larger than the copy");
  return stated;
}

void issue(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const auto& queue = lowering.copy_queue();
  const uint64_t size = instruction[2].number;
  if (size != 4 && size != 8 && size != 16) throw NotSupported{};
  take_shared(instruction);
  instruction.ignore_cache_hints();
  const Value target = lowering.pointer(instruction[0], true), source = lowering.pointer(instruction[1], false);
  const Value filled = bytes_to_read(lowering, instruction, constant(size, 32));
  for (uint64_t offset = 0; offset < size; offset += 4) {
    ir.when(ir.equal(ir.sub(queue.tail, queue.head), copy_queue_bytes),
            [&] { lowering.unsupported("a thread has more than the limit of 512 bytes of cp.async in flight"); });
    const Value bytes = ir.sub(ir.maximum(filled, constant(offset, 32), false), constant(offset, 32));
    const Value mask = ir.invert(ir.binary(Op::ShiftLeft, constant(~0ULL, 32), ir.binary(Op::Mul, bytes, 8)));
    const Value entry = entry_at(ir, queue, queue.tail);
    const uint8_t alignment = offset ? 4 : size;
    ir.store(ir.add(entry, value_field), read_source(ir, ir.add(source, offset), mask, alignment), word);
    ir.store(ir.add(target, offset), lowering.undefined(32), {.size = 4, .alignment = alignment});
    ir.store(ir.add(entry, target_field), ir.add(target, offset), plain(8));
    ir.store(ir.add(entry, source_field), ir.add(source, offset), plain(8));
    ir.store(ir.add(entry, group_field), queue.group, plain(8));
    ir.store(ir.add(entry, mask_field), mask, word);
    ir.assign(queue.tail, ir.add(queue.tail, entry_bytes));
  }
}

void wait(Lowering& lowering, uint64_t groups_left_pending) {
  Builder& ir = lowering.ir;
  const auto& queue = lowering.copy_queue();
  const Label next = ir.label(), done = ir.label();
  ir.place(next);
  ir.jump(done, ir.equal(queue.head, queue.tail));
  const Value entry = entry_at(ir, queue, queue.head);
  const auto field = [&](uint64_t offset, unsigned size) { return ir.load(ir.add(entry, offset), plain(size)); };
  ir.jump(done, ir.invert(ir.less(ir.add(field(group_field, 8), groups_left_pending), queue.group)));
  const Value before = field(value_field, 4), now = read_source(ir, field(source_field, 8), field(mask_field, 4));
  const Value changed = ir.resize(ir.differ(before, now), 32, true);
  const Value landed = ir.either(now, ir.both(changed, lowering.undefined(32)));
  ir.store(field(target_field, 8), landed, {.size = 4, .completes_copy = true});
  ir.assign(queue.head, ir.add(queue.head, entry_bytes));
  ir.jump(next);
  ir.place(done);
}

}  // namespace

bool lower_async_copy(Lowering& lowering, Decoded& instruction) {
  if (instruction.opcode != "cp" || !instruction.take("async") || instruction.take_one({"bulk", "mbarrier"}))
    return false;
  const Value group = lowering.copy_queue().group;
  if (group.known()) return false;
  const auto mode = instruction.take_one({"commit_group", "wait_all", "wait_group"});
  if (!mode) issue(lowering, instruction);
  if (mode == 0U || mode == 1U) lowering.ir.assign(group, lowering.ir.add(group, 1));
  if (mode == 1U || mode == 2U) wait(lowering, mode == 1U ? 0 : instruction[0].number);
  return true;
}

}  // namespace warpproof::ptx
