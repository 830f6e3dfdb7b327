#include "verifier/ir/optimise.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "verifier/ir/dead_code.hpp"
#include "verifier/ir/flow.hpp"

namespace warpproof {

namespace {

constexpr unsigned max_rounds = 32;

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

void fold_literals(Routine& routine, const std::vector<Variable>& globals) {
  for (Instruction& load : routine.code) {
    const uint64_t pointer = load.operands[0].bits;
    if (load.code != Opcode::Load || load.access.strong() || load.result.known() || !load.operands[0].known() ||
        address::space(pointer) != Space::Global || address::object(pointer) >= globals.size())
      continue;
    const Variable& variable = globals[address::object(pointer)];
    if (variable.side != Side::Literal || pointer % load.access.alignment != 0 ||
        !address::fits(pointer, load.access.size, variable.size))
      continue;
    const uint64_t bits = variable.initial_bits(address::offset(pointer), load.access.size);
    become_copy(load, load.result, constant(bits, load.result.width));
  }
}

// An unoptimised frame holds pointers to its own slots, which would keep all of it in memory.
void forward_stack_constants(Routine& routine) {
  std::vector<bool> is_target(routine.code.size());
  for (const Instruction& instruction : routine.code)
    if (instruction.code == Opcode::Jump) is_target[instruction.detail] = true;
  std::map<uint64_t, Value> held;
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc) {
    Instruction& at = routine.code[pc];
    const Value pointer = at.operands[0];
    const bool writes = at.code == Opcode::Store || at.code == Opcode::Atomic;
    if (is_target[pc] || at.code == Opcode::Forget || at.code == Opcode::Runtime || (writes && !pointer.known()))
      held.clear();
    if (!at.accesses_memory() || !pointer.known() || !address::on_stack(pointer.bits)) continue;
    if (writes) held.erase(held.upper_bound(pointer.bits - 8), held.lower_bound(pointer.bits + at.access.size));
    if (at.access.size != 8 || !at.suits(Space::Local)) continue;
    if (writes && at.operands[1].known()) held[pointer.bits] = at.operands[1];
    else if (const auto found = held.find(pointer.bits); found != held.end() && !at.result.known())
      become_copy(at, at.result, found->second);
  }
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
    return (instruction.code == Opcode::Load || instruction.code == Opcode::Store) && instruction.suits(Space::Local);
  };
  std::set<uint64_t> loaded;
  for (const Instruction& instruction : routine.code)
    if (instruction.code == Opcode::Load && region_of(instruction.operands[0]) && !instruction.result.known())
      loaded.insert(instruction.operands[0].bits);
  // A pointer in a slot that is never loaded escapes only if the slot's region does.
  std::multimap<uint32_t, uint32_t> pointed_to_from;
  for (const Instruction& instruction : routine.code) {
    const uint32_t region = is_direct(instruction) ? region_of(instruction.operands[0]) : 0;
    if (region != 0 && !loaded.contains(instruction.operands[0].bits))
      pointed_to_from.emplace(region, region_of(instruction.operands[1]));
    else
      for (unsigned i = is_direct(instruction); i < instruction.operands.size(); ++i)
        pinned[region_of(instruction.operands[i])] = true;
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

  for (bool spreading = true; std::exchange(spreading, false);)
    for (const auto& [holder, target] : pointed_to_from)
      if (pinned[holder] && !pinned[target]) pinned[target] = spreading = true;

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

void optimise(Routine& routine, const std::vector<Variable>& globals) {
  remove_unreachable(routine);
  for (unsigned round = 0; round < max_rounds; ++round) {
    const size_t size = routine.code.size();
    fold_literals(routine, globals);
    forward_stack_constants(routine);
    propagate(routine);
    remove_unreachable(routine);
    remove_unused(routine);
    const bool promoted = promote_stack_regions(routine);
    renumber_registers(routine);
    if (!promoted && routine.code.size() == size && !remove_idle_branches(routine, globals)) break;
  }
  remove_unused(routine);
  routine.code.shrink_to_fit();
  lay_out_stack(routine);
}

}  // namespace warpproof
