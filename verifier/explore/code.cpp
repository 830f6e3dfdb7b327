#include "verifier/explore/code.hpp"

#include <algorithm>
#include <set>

namespace warpproof::explore {

Code::Code(const Routine& routine, std::vector<uint32_t> observed)
    : routine_(routine), liveness_(routine), observed_(std::move(observed)) {
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc) {
    if (routine.code[pc].code != Opcode::Jump) continue;
    jumps_to_.emplace(routine.code[pc].detail, pc);
    if (routine.code[pc].detail <= pc) loops_.emplace_back(routine.code[pc].detail, pc);
  }
  const auto identifies = [&](uint32_t pc, Special first, Special last) {
    const Instruction& at = routine.code[pc];
    return at.code == Opcode::Identify && at.kind<Special>() >= first && at.kind<Special>() <= last;
  };
  needs_thread_ = reaching([&](uint32_t pc) {
    const Instruction& at = routine.code[pc];
    const bool whole_block = at.kind<BarrierKind>() <= BarrierKind::Unaligned && at.operands[1].is(0);
    return identifies(pc, Special::ThreadX, Special::ThreadZ) || at.code == Opcode::Collective ||
           (at.code == Opcode::Barrier && !whole_block);
  });
  needs_block_ = reaching([&](uint32_t pc) {
    return identifies(pc, Special::BlockX, Special::BlockZ) || routine.code[pc].code == Opcode::Barrier;
  });
}

std::vector<bool> Code::reaching(const std::function<bool(uint32_t)>& is_target) const {
  std::vector<bool> reached(routine_.code.size());
  std::vector<uint32_t> pending;
  for (uint32_t pc = 0; pc < reached.size(); ++pc)
    if (is_target(pc)) pending.push_back(pc);
  while (!pending.empty()) {
    const uint32_t pc = pending.back();
    pending.pop_back();
    if (reached[pc]) continue;
    reached[pc] = true;
    if (pc > 0 && routine_.code[pc - 1].falls_through()) pending.push_back(pc - 1);
    for (auto [jump, end] = jumps_to_.equal_range(pc); jump != end; ++jump) pending.push_back(jump->second);
  }
  return reached;
}

const std::vector<uint32_t>& Code::live(uint32_t pc) {
  if (observed_.empty()) return liveness_.before(pc);
  const auto [entry, fresh] = live_.try_emplace(pc);
  if (fresh) {
    std::set<uint32_t> all(observed_.begin(), observed_.end());
    all.insert(liveness_.before(pc).begin(), liveness_.before(pc).end());
    entry->second.assign(all.begin(), all.end());
  }
  return entry->second;
}

bool Code::reaches(uint32_t from, uint32_t to) {
  const auto [entry, fresh] = reaching_.try_emplace(to);
  if (fresh) entry->second = reaching([to](uint32_t pc) { return pc == to; });
  return entry->second[from];
}

bool Code::decides_loop(uint32_t pc) {
  const auto [entry, fresh] = decides_loop_.try_emplace(pc);
  if (!fresh) return entry->second;
  std::set<uint32_t> derived{routine_.code[pc].result.id}, copies = derived;
  const auto is_derived = [&](Value operand) { return !operand.known() && derived.contains(operand.id); };
  for (++pc;; ++pc) {
    const Instruction& at = routine_.code[pc];
    if (at.code == Opcode::Jump && at.operands[0].is(1) && at.detail > pc) pc = at.detail - 1;
    else if (at.code != Opcode::Compute && at.code != Opcode::Load && at.code != Opcode::Identify) break;
    const bool computes =
        at.code == Opcode::Compute && at.operands[0] != at.operands[1] && std::ranges::any_of(at.operands, is_derived);
    if (computes && at.operation.op == Op::Resize && copies.contains(at.operands[0].id)) copies.insert(at.result.id);
    else copies.erase(at.result.id);
    if (computes) derived.insert(at.result.id);
    else derived.erase(at.result.id);
  }
  const Instruction& branch = routine_.code[pc];
  if (branch.code == Opcode::Atomic && branch.kind<Update>() == Update::CompareAndSwap &&
      is_derived(branch.operands[1]) && copies.contains(branch.operands[1].id))
    return entry->second = decides_loop(pc);
  if (branch.code != Opcode::Jump || !is_derived(branch.operands[0])) return false;
  const auto turns_or_leaves = [&](uint32_t arm) {
    const auto jumps = [&] { return routine_.code[arm].code == Opcode::Jump && routine_.code[arm].operands[0].is(1); };
    while (jumps() && routine_.code[arm].detail > arm) arm = routine_.code[arm].detail;
    return jumps() || std::ranges::any_of(loops_, [&](const auto& loop) {
             return loop.first <= pc && pc <= loop.second && loop.second < arm;
           });
  };
  return entry->second = turns_or_leaves(pc + 1) || turns_or_leaves(branch.detail);
}

}  // namespace warpproof::explore
