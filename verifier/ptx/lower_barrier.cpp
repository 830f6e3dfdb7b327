// Block and cluster barriers, and mbarrier objects, which are atomics on a word of shared memory.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

void cluster_barrier(Lowering& lowering, Decoded& instruction) {
  const bool waits = instruction.require_one({"arrive", "wait"});
  converge(lowering, instruction.take("aligned"));
  const Access access = waits ? take_valid_access(instruction, {Order::Acquire}, Scope::Cluster)
                              : take_valid_access(instruction, {Order::Release, Order::Relaxed}, Scope::Cluster);
  lowering.ir.emit(Opcode::Barrier, waits ? BarrierKind::ClusterWait : BarrierKind::ClusterArrive).access = access;
}

void block_barrier(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  instruction.take("cta");
  const bool aligned = instruction.take("aligned") || instruction.opcode == "bar";
  const unsigned mode = instruction.require_one({"sync", "arrive", "red"});
  const unsigned reduces = mode == 2;
  const BarrierKind kind = mode == 1 ? BarrierKind::Arrive : aligned ? BarrierKind::Aligned : BarrierKind::Unaligned;
  const Value number = lowering.read(instruction[reduces], 32);
  const Value count =
      instruction.size() > 1 + 2 * reduces ? lowering.read(instruction[reduces + 1], 32) : constant(0, 32);
  Value predicate = reduces ? lowering.read(instruction[instruction.size() - 1], 1) : truth(false);
  const unsigned reduction = reduces ? instruction.require_one({"popc", "or", "and"}) : 0;
  if (reduction == 2) predicate = ir.invert(predicate);
  if (kind == BarrierKind::Arrive) converge(lowering, aligned);
  Instruction& barrier =
      ir.emit(Opcode::Barrier, kind, {number, count, predicate, constant(reduces + reduction, 32)}, 32);
  barrier.access = {Order::AcquireRelease, Scope::Block};
  const Value trues = barrier.result;
  if (reduces)
    lowering.write(instruction[0], reduction == 0 ? trues : reduction == 1 ? ir.nonzero(trues) : ir.equal(trues, 0));
}

void mbarrier_operation(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const bool shared = take_shared(instruction);
  const auto word_access = [&](Order order) {
    Access access = take_valid_access(instruction, {order, Order::Relaxed}, Scope::Block);
    access.size = access.alignment = 8;
    return access;
  };
  const auto count = [&](unsigned index) { return ir.resize(lowering.read(instruction[index], 32), 64); };
  const auto phase = [&](Value state) { return ir.extract(state, mbarrier::phase_shift, 1); };
  const unsigned mode = instruction.require_one({"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait"});
  const Value pointer = lowering.pointer(instruction[mode < 2 ? 0 : 1], shared);
  const bool arrives = mode == 2 || mode == 3;
  lowering.forbid(ir.invert(in_space(ir, pointer, Space::Shared)), "an mbarrier must be in shared memory");
  if (!arrives)
    lowering.forbid(ir.invert(in_own_block(lowering, pointer)),
                    "a thread can only arrive on the mbarrier of another block");
  if (mode == 0) {
    lowering.forbid(ir.invert(ir.less(ir.add(count(1), ~0ULL), constant(low_bits(mbarrier::count_bits), 64))),
                    "an mbarrier's count must be from 1 to 2^20 - 1");
    ir.store(pointer, ir.binary(Op::Mul, count(1), 1 + (1ULL << mbarrier::expected_shift)), word_access(Order::Weak));
  } else if (mode == 1) {
    ir.store(pointer, lowering.undefined(64), word_access(Order::Weak));
  } else if (arrives) {
    const Update update = mode == 2 ? Update::MbarrierArrive : Update::MbarrierArriveAndDrop;
    const Value arrivals = instruction.size() > 2 ? count(2) : constant(1, 64);
    const Value old = ir.atomic(update, pointer, arrivals, {}, word_access(Order::Release));
    const Value pending = ir.binary(Op::And, old, low_bits(mbarrier::count_bits));
    lowering.forbid(ir.invert(ir.less(ir.add(arrivals, ~0ULL), pending)),
                    "an arrival's count must be from 1 to the number that the mbarrier still expects");
    if (instruction.take("noComplete"))
      lowering.forbid(ir.equal(arrivals, pending), "an arrival marked .noComplete completes the phase");
    lowering.write(instruction[0], ir.binary(Op::And, old, 1ULL << mbarrier::phase_shift));
  } else {
    if (mode == 5) instruction.ignore_operands();  // how long to suspend
    const Value awaited =
        instruction.take("parity") ? lowering.read(instruction[2], 1) : phase(lowering.read(instruction[2], 64));
    // Only a wait that succeeds acquires, so a relaxed look comes first.
    const Access access = word_access(Order::Acquire);
    Access look = access;
    look.order = Order::Relaxed;
    const Value complete = ir.copy(ir.differ(phase(ir.load(pointer, look)), awaited));
    ir.when(complete, [&] { ir.assign(complete, ir.differ(phase(ir.load(pointer, access)), awaited)); });
    lowering.write(instruction[0], complete);
  }
}

}  // namespace

bool lower_barrier(Lowering& lowering, Decoded& instruction) {
  if (instruction.opcode == "mbarrier") {
    mbarrier_operation(lowering, instruction);
  } else if (instruction.opcode != "bar" && instruction.opcode != "barrier") {
    return false;
  } else if (instruction.take("warp")) {
    instruction.require_one({"sync"});
    lowering.ir.emit(Opcode::Collective, WarpKind::Sync, {lowering.read(instruction[0], 32)});
  } else if (instruction.take("cluster")) {
    cluster_barrier(lowering, instruction);
  } else {
    block_barrier(lowering, instruction);
  }
  return true;
}

}  // namespace warpproof::ptx
