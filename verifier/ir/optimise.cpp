#include "verifier/ir/optimise.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "verifier/ir/flow.hpp"

namespace warpproof {

namespace {

constexpr unsigned max_rounds = 16;

void remove_unless(Routine& routine, const std::vector<bool>& keep) {
  auto& code = routine.code;
  std::vector<uint32_t> moved_to(code.size());
  uint32_t kept = 0;
  for (uint32_t pc = 0; pc < code.size(); ++pc) {
    moved_to[pc] = kept;
    if (keep[pc]) code[kept++] = code[pc];
  }
  code.resize(kept);
  for (Instruction& instruction : code)
    if (instruction.code == Opcode::Jump) instruction.detail = moved_to[instruction.detail];
}

void become_copy(Instruction& instruction, Value target, Value source) {
  instruction = {Opcode::Compute, {Op::Resize, target.width, source.width}, {}, 0, instruction.site, target, {source}};
}

// Replaces a register by its constant or its source where both have one definition that comes
// before every use.
void propagate(Routine& routine) {
  std::vector<uint32_t> definitions(routine.registers);
  for (const Instruction& instruction : routine.code) ++definitions[instruction.result.id];
  const Liveness liveness(routine);
  for (const uint32_t maybe_undefined : liveness.before(0)) definitions[maybe_undefined] = 2;

  std::vector<Value> replacement(routine.registers);
  const auto rewrite = [&](Instruction& instruction) {
    for (Value& operand : instruction.operands)
      while (!operand.known() && replacement[operand.id].width) operand = replacement[operand.id];
  };
  for (Instruction& instruction : routine.code) {
    rewrite(instruction);
    if (instruction.code != Opcode::Compute) continue;
    const auto& operands = instruction.operands;
    const auto folded = fold(instruction.operation, operands[0], operands[1], operands[2]);
    if (!folded) continue;
    become_copy(instruction, instruction.result, *folded);
    if (definitions[instruction.result.id] == 1 && (folded->known() || definitions[folded->id] == 1) &&
        *folded != instruction.result)
      replacement[instruction.result.id] = *folded;
  }
  for (Instruction& instruction : routine.code) rewrite(instruction);
}

void remove_unreachable(Routine& routine) {
  auto& code = routine.code;
  std::vector<bool> keep(code.size());
  for (std::vector<uint32_t> pending{0}; !pending.empty();) {
    const uint32_t pc = pending.back();
    pending.pop_back();
    if (keep[pc]) continue;
    keep[pc] = true;
    for_each_successor(routine, pc, [&](uint32_t next) { pending.push_back(next); });
  }
  uint32_t next_kept = code.size();
  for (uint32_t pc = code.size(); pc-- > 0;) {
    const Instruction& jump = code[pc];
    if (jump.code == Opcode::Jump && (jump.operands[0].is(0) || (jump.detail > pc && jump.detail <= next_kept)))
      keep[pc] = false;
    if (keep[pc]) next_kept = pc;
  }
  remove_unless(routine, keep);
}

// A stack region becomes registers when it is only loaded and stored at constant addresses, in
// pieces that never partly overlap.
bool promote_stack_regions(Routine& routine) {
  std::vector<bool> pinned(routine.regions.size());
  std::map<uint64_t, Value> slots;
  const auto region_of = [&](Value operand) {
    const bool points =
        operand.known() && address::on_stack(operand.bits) && address::object(operand.bits) < routine.regions.size();
    return points ? address::object(operand.bits) : 0;
  };
  const auto is_direct = [](const Instruction& instruction) {
    return instruction.code == Opcode::Load || instruction.code == Opcode::Store;
  };
  for (const Instruction& instruction : routine.code) {
    for (unsigned i = is_direct(instruction); i < instruction.operands.size(); ++i)
      pinned[region_of(instruction.operands[i])] = true;
    const uint32_t region = is_direct(instruction) ? region_of(instruction.operands[0]) : 0;
    if (region == 0) continue;
    const uint64_t pointer = instruction.operands[0].bits, size = instruction.access.size;
    const Value slot = slots.try_emplace(pointer, named(0, size * 8)).first->second;
    if (slot.width != size * 8 || !address::fits(pointer, size, routine.regions[region].size) ||
        pointer % instruction.access.alignment != 0)
      pinned[region] = true;
  }
  uint64_t previous_end = 0;
  for (const auto& [pointer, slot] : slots) {
    if (pointer < previous_end) pinned[address::object(pointer)] = true;
    previous_end = pointer + slot.width / 8;
  }

  bool promoted = false;
  for (Instruction& instruction : routine.code) {
    const uint32_t region = is_direct(instruction) ? region_of(instruction.operands[0]) : 0;
    if (region == 0 || pinned[region]) continue;
    Value& slot = slots[instruction.operands[0].bits];
    if (slot.known()) slot.id = routine.registers++;
    if (instruction.code == Opcode::Load) become_copy(instruction, instruction.result, slot);
    else become_copy(instruction, slot, instruction.operands[1]);
    promoted = true;
  }
  for (uint32_t region = 1; region < routine.regions.size(); ++region)
    if (!pinned[region]) routine.regions[region].size = 0;
  return promoted;
}

bool has_effect(const Routine& routine, const Instruction& instruction) {
  const Value pointer = instruction.operands[0];
  switch (instruction.code) {
    case Opcode::Compute:
    case Opcode::Identify:
    case Opcode::Undefined:
    case Opcode::Maths: return false;
    case Opcode::Load: return !pointer.known() || address::space(pointer.bits) != Space::Parameter;
    case Opcode::Any: return instruction.kind<Input>() != Input::Unknowable;
    case Opcode::Forget: return routine.regions[instruction.detail].size > 0;
    default: return true;
  }
}

// The instructions that something needs: those marked, and the definitions of what they use.
class Needs {
 public:
  explicit Needs(const Routine& routine)
      : kept(routine.code.size()),
        used(routine.registers),
        code_(routine.code),
        last_definition_(routine.registers, ~0U),
        earlier_definition_(routine.code.size()) {
    for (uint32_t pc = 0; pc < code_.size(); ++pc)
      earlier_definition_[pc] = std::exchange(last_definition_[code_[pc].result.id], pc);
  }

  void mark(uint32_t first) {
    for (pending_.push_back(first); !pending_.empty();) {
      const uint32_t pc = pending_.back();
      pending_.pop_back();
      kept[pc] = true;
      for (const Value& operand : code_[pc].operands) {
        if (operand.known() || used[operand.id]) continue;
        used[operand.id] = true;
        for (uint32_t at = last_definition_[operand.id]; at != ~0U; at = earlier_definition_[at])
          pending_.push_back(at);
      }
    }
  }

  std::vector<bool> kept, used;

 private:
  const std::vector<Instruction>& code_;
  std::vector<uint32_t> last_definition_, earlier_definition_, pending_;
};

void remove_unused(Routine& routine) {
  Needs needs(routine);
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc)
    if (has_effect(routine, routine.code[pc])) needs.mark(pc);
  for (Instruction& instruction : routine.code)
    if (!needs.used[instruction.result.id]) instruction.result.id = 0;
  remove_unless(routine, needs.kept);
}

// Marks each jump whose two ways lead to different needed instructions, or round an empty loop.
bool mark_deciding_jumps(const Routine& routine, Needs& needs) {
  constexpr uint32_t unseen = ~0U, open = ~1U;
  std::vector<uint32_t> leads_to(routine.code.size(), unseen), path;
  bool marked = false;
  for (uint32_t root = routine.code.size(); root-- > 0;)
    for (path.push_back(root); !path.empty();) {
      const uint32_t pc = path.back();
      if (needs.kept[pc] || leads_to[pc] < open) {
        if (needs.kept[pc]) leads_to[pc] = pc;
        path.pop_back();
        continue;
      }
      leads_to[pc] = open;
      uint32_t common = unseen;
      bool decides = false, waits = false;
      for_each_successor(routine, pc, [&](uint32_t next) {
        if (leads_to[next] != unseen)
          decides |= leads_to[next] == open || (common != unseen && common != leads_to[next]), common = leads_to[next];
        else if (!std::exchange(waits, true)) path.push_back(next);
      });
      if (waits) continue;
      if (decides) needs.mark(pc), marked = true;
      else leads_to[pc] = common;
    }
  return marked;
}

// A back-off counter decides only how long to sleep, yet would make every spin a new state.
bool remove_idle_branches(Routine& routine) {
  Needs needs(routine);
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc)
    if (routine.code[pc].code != Opcode::Jump && has_effect(routine, routine.code[pc])) needs.mark(pc);
  for (unsigned round = 0; mark_deciding_jumps(routine, needs); ++round)
    if (round == max_rounds) return false;
  bool removed = false;
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc) {
    Instruction& jump = routine.code[pc];
    if (jump.code == Opcode::Jump && !needs.kept[pc] && !jump.operands[0].known())
      jump.operands[0] = truth(false), removed = true;
  }
  return removed;
}

void renumber_registers(Routine& routine) {
  std::vector<uint32_t> renamed(std::exchange(routine.registers, 1));
  const auto rename = [&](Value& value) {
    if (value.known()) return;
    if (renamed[value.id] == 0) renamed[value.id] = routine.registers++;
    value.id = renamed[value.id];
  };
  for (Instruction& instruction : routine.code) {
    rename(instruction.result);
    std::ranges::for_each(instruction.operands, rename);
  }
}

void lay_out_stack(Routine& routine) {
  for (StackRegion& region : routine.regions) {
    const StackRegion& below = routine.regions[region.below];
    region.offset = below.offset + (below.size + 7) / 8 * 8;
    routine.stack_size = std::max(routine.stack_size, region.offset + region.size);
  }
}

}  // namespace

void optimise(Routine& routine) {
  remove_unreachable(routine);
  for (unsigned round = 0; round < max_rounds; ++round) {
    const size_t size = routine.code.size();
    propagate(routine);
    remove_unreachable(routine);
    remove_unused(routine);
    const bool promoted = promote_stack_regions(routine);
    renumber_registers(routine);
    if (!promoted && routine.code.size() == size && !remove_idle_branches(routine)) break;
  }
  remove_unused(routine);
  routine.code.shrink_to_fit();
  lay_out_stack(routine);
}

}  // namespace warpproof
