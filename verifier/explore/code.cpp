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
  std::set<uint32_t> derived{routine_.code[pc].result.id};
  const auto is_derived = [&](Value operand) { return !operand.known() && derived.contains(operand.id); };
  for (++pc; routine_.code[pc].code == Opcode::Compute; ++pc) {
    const Instruction& at = routine_.code[pc];
    const bool cancels = at.operands[0] == at.operands[1];
    if (!cancels && std::ranges::any_of(at.operands, is_derived)) derived.insert(at.result.id);
    else derived.erase(at.result.id);
  }
  const Instruction& branch = routine_.code[pc];
  if (branch.code != Opcode::Jump || !is_derived(branch.operands[0])) return false;
  const auto repeats_at_once = [&](uint32_t arm) {
    while (routine_.code[arm].code == Opcode::Jump && routine_.code[arm].operands[0].is(1) &&
           routine_.code[arm].detail > arm)
      arm = routine_.code[arm].detail;
    return routine_.code[arm].code == Opcode::Jump && routine_.code[arm].operands[0].is(1);
  };
  return entry->second =
             repeats_at_once(pc + 1) || repeats_at_once(branch.detail) ||
             std::ranges::any_of(loops_, [&](const auto& loop) {
               return loop.first <= pc && pc <= loop.second && (pc == loop.second || branch.detail > loop.second);
             });
}

}  // namespace warpproof::explore
