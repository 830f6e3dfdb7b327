#include "verifier/ir/flow.hpp"

#include <algorithm>
#include <set>

namespace warpproof {

bool has_loop(const Routine& routine) {
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc)
    if (routine.code[pc].code == Opcode::Jump && routine.code[pc].detail <= pc) return true;
  return false;
}

Liveness::Liveness(const Routine& routine) : routine_(routine), known_(routine.code.size()) {
  find_blocks();
  propagate_uses();
}

void Liveness::find_blocks() {
  const auto& code = routine_.code;
  std::vector<bool> starts(code.size() + 1);
  starts[0] = true;
  for (uint32_t pc = 0; pc < code.size(); ++pc) {
    if (code[pc].code == Opcode::Jump) starts[code[pc].detail] = true;
    if (code[pc].code == Opcode::Jump || !code[pc].falls_through()) starts[pc + 1] = true;
  }
  for (uint32_t pc = 0; pc < code.size(); ++pc) {
    if (starts[pc]) blocks_.emplace_back().start = pc;
    blocks_.back().end = pc + 1;
    block_of_.push_back(blocks_.size() - 1);
  }
  for (uint32_t block = 0; block < blocks_.size(); ++block)
    for_each_successor(routine_, blocks_[block].end - 1,
                       [&](uint32_t next) { blocks_[block_of_[next]].predecessors.push_back(block); });
}

// Walks back from each register's uses to its definitions, so the cost is that of the live
// ranges, not registers times blocks.
void Liveness::propagate_uses() {
  struct Mention {
    uint32_t reg, block;
    bool defines;
  };
  std::vector<Mention> mentions;
  std::vector<uint32_t> defined_in(routine_.registers, ~0U);
  for (uint32_t pc = 0; pc < routine_.code.size(); ++pc) {
    const Instruction& instruction = routine_.code[pc];
    for (const Value& operand : instruction.operands)
      if (!operand.known() && defined_in[operand.id] != block_of_[pc])
        mentions.push_back({operand.id, block_of_[pc], false});
    defined_in[instruction.result.id] = block_of_[pc];
  }
  std::vector<bool> crosses(routine_.registers);
  for (const Mention& use : mentions) crosses[use.reg] = true;
  for (uint32_t pc = 0; pc < routine_.code.size(); ++pc)
    if (crosses[routine_.code[pc].result.id]) mentions.push_back({routine_.code[pc].result.id, block_of_[pc], true});
  std::ranges::sort(mentions, {}, [](const Mention& mention) { return uint64_t(mention.reg) * 2 + !mention.defines; });

  std::vector<uint32_t> defines(blocks_.size()), pending;
  for (const Mention& mention : mentions) {
    if (mention.defines) defines[mention.block] = mention.reg;
    else pending.push_back(mention.block);
    while (!pending.empty()) {
      Block& block = blocks_[pending.back()];
      pending.pop_back();
      if (!block.live_in.empty() && block.live_in.back() == mention.reg) continue;
      block.live_in.push_back(mention.reg);
      for (const uint32_t earlier : block.predecessors)
        if (defines[earlier] != mention.reg) pending.push_back(earlier);
    }
  }
}

const std::vector<uint32_t>& Liveness::before(uint32_t pc) const {
  std::optional<std::vector<uint32_t>>& answer = known_[pc];
  if (answer) return *answer;
  const Block& block = blocks_[block_of_[pc]];
  if (pc == block.start) return block.live_in;
  std::set<uint32_t> live;
  for_each_successor(routine_, block.end - 1, [&](uint32_t next) {
    const auto& live_in = blocks_[block_of_[next]].live_in;
    live.insert(live_in.begin(), live_in.end());
  });
  for (uint32_t later = block.end; later-- > pc;) {
    live.erase(routine_.code[later].result.id);
    for (const Value& operand : routine_.code[later].operands)
      if (!operand.known()) live.insert(operand.id);
  }
  return answer.emplace(live.begin(), live.end());
}

}  // namespace warpproof
