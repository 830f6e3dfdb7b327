// Where a pointer leads, whether the thread may go there, and accesses that nobody contends.
#include <fmt/format.h>

#include "verifier/explore/machine.hpp"
#include "verifier/explore/outcome.hpp"

namespace warpproof::explore {

std::string Machine::object_name(const State& state, uint64_t address) const {
  const uint32_t index = address::object(address);
  if (address::space(address) == Space::Shared) return program_.shared[index].name;
  return global_name(program_, *state.memory, index);
}

std::string Machine::location_name(const State& state, uint64_t address, unsigned size) const {
  const Object* object = state.memory->find(address);
  const bool shared = address::space(address) == Space::Shared;
  const uint64_t object_size = !shared ? object->size
                               : program_.shared[address::object(address)].dynamic
                                   ? ~0ULL
                                   : program_.shared[address::object(address)].size;
  return show_location(object_name(state, address), object_size, address::offset(address), size);
}

void Machine::out_of_bounds(const std::string& object, uint64_t pointer, uint64_t size, uint64_t object_size) {
  fail(FindingKind::OutOfBounds, fmt::format("this accesses {} bytes at offset {} of {}, which has {}", size,
                                             address::offset(pointer), object, object_size));
}

uint64_t Machine::stack_offset(uint64_t pointer, uint64_t size) {
  if ((address::space(pointer) == Space::HostStack) != on_host())
    fail(FindingKind::WrongSide,
         on_host() ? "the host cannot reach a kernel's stack" : "a kernel cannot reach the host's stack");
  const auto& regions = program_.routines[thread_->routine].regions;
  const StackRegion& region = regions[address::object(pointer) < regions.size() ? address::object(pointer) : 0];
  if (!address::fits(pointer, size, region.size)) out_of_bounds("a local variable", pointer, size, region.size);
  return region.offset + address::offset(pointer);
}

uint64_t Machine::resolve_shared(uint64_t pointer, uint64_t size) {
  const Launch& launch = state_->launch_of(index_);
  const Variable& variable = program_.shared[address::object(pointer)];
  const uint64_t object_size = variable.dynamic ? launch.shape.dynamic_shared : variable.size;
  if (!address::fits(pointer, size, object_size)) out_of_bounds(variable.name, pointer, size, object_size);
  if (address::rank(pointer) == 0) return in_block(pointer, thread_->place.block);
  const uint32_t block_size = launch.shape.block.count();
  const auto block = launch.shape.block_at((index_ - launch.first) / block_size, pointer);
  if (!block) fail(FindingKind::OutOfBounds, "the cluster has no block of this rank");
  const auto first = state_->threads.begin() + launch.first + ptrdiff_t(*block) * block_size;
  if (std::none_of(first, first + block_size, [](const auto& thread) { return bool(thread); }))
    fail(FindingKind::UseAfterFree, variable.name + " belongs to a block that has exited",
         "synchronise the cluster before any of its blocks exits");
  const uint32_t owner = first - state_->threads.begin();
  if (owner != thread_->place.block) require_started_cluster();
  return in_block(pointer, owner);
}

uint64_t Machine::resolve(const Instruction& instruction, uint64_t pointer, uint64_t size) {
  const Space space = address::space(pointer);
  if (space == Space::Shared && !on_host() && block_of(pointer) == 0 &&
      address::object(pointer) < program_.shared.size()) {
    if (const std::string why = program_.shared[address::object(pointer)].may_misalign(instruction.access.alignment);
        !why.empty())
      lessons.uncovered = program_.where(site_) + ": " + why;
    return resolve_shared(pointer, size);
  }
  const Object* object = space == Space::Global ? state_->memory->find(pointer) : nullptr;
  if (!object)
    fail(FindingKind::OutOfBounds,
         pointer < address::bias ? "this goes through a null pointer" : "this pointer points to no object");
  if (!address::fits(pointer, size, object->size))
    out_of_bounds(object_name(*state_, pointer), pointer, size, object->size);
  if (object->freed) fail(FindingKind::UseAfterFree, object_name(*state_, pointer) + " has been freed");
  if (object->side != (on_host() ? Side::Host : Side::Device))
    if (const std::string why = side_violation(object->side, on_host(), instruction); !why.empty())
      fail(FindingKind::WrongSide, object_name(*state_, pointer) + " " + why);
  return pointer;
}

Word Machine::stored_by(const Instruction& instruction, Word old) const {
  if (instruction.code == Opcode::Load) return old;
  const Word a = read(instruction.operands[1]);
  if (instruction.code == Opcode::Store) return a.part(0, instruction.access.size);
  return updated(instruction.kind<Update>(), instruction.operation.format, instruction.access.size * 8, old, a,
                 read(instruction.operands[2]))
      .part(0, instruction.access.size);
}

bool Machine::access(const Instruction& instruction) {
  const uint64_t pointer = argument(instruction, 0);
  const unsigned size = instruction.access.size;
  if (!on_host() && pointer % instruction.access.alignment != 0)
    fail(FindingKind::Misaligned,
         fmt::format("this needs an address that is a multiple of {}", instruction.access.alignment));
  if (!on_host() && !instruction.suits(address::space(pointer)))
    fail(FindingKind::WrongSide, describe_wrong_space(instruction));
  if (address::on_stack(pointer)) {
    const uint64_t offset = stack_offset(pointer, size);
    const Word old = thread_->stack.load(offset, size);
    if (instruction.code != Opcode::Load) thread_->stack.store(offset, size, stored_by(instruction, old));
    registers_[instruction.result.id] = old;
    return true;
  }
  if (address::space(pointer) == Space::Parameter) {
    if (instruction.code != Opcode::Load) give_up("a kernel writes to its parameters through a pointer");
    registers_[instruction.result.id] = peek(pointer, size);
    return true;
  }
  if (!has_turn()) return false;
  const uint64_t address = resolve(instruction, pointer, size);
  const auto cell = state_->around->launches.empty() ? std::nullopt : supposed(*state_).cell_at(address, size);
  if (!cell) uncontended_access(instruction, address);
  else if (!cell_access(instruction, *cell, address)) return false;
  thread_->granted = false;
  return true;
}

void Machine::uncontended_access(const Instruction& instruction, uint64_t address) {
  const Access& access = instruction.access;
  const Word old = state_->memory->load(address, access.size);
  Word stored = stored_by(instruction, old);
  effects.touched = true;
  if (access.completes_copy && old != Word::undefined(8 * access.size))
    fail(FindingKind::DataRace,
         location_name(*state_, address, access.size) + " is written while a cp.async to it is in flight");
  if (!state_->around->launches.empty()) {
    if (trace && (address::space(address) == Space::Shared || state_->memory->find(address)->side != Side::Host))
      trace->access(traced(index_), instruction, {state_->around->phase, address},
                    location_name(*state_, address, access.size), old, stored, std::nullopt);
    if (needs_record(address, instruction.code != Opcode::Load))
      track(effective(access), record_kind(instruction, address, old, stored), address, false);
  }
  if (stored != old) {
    state_->memory.edit().edit(address).bytes.store(address::offset(address), access.size, stored);
    effects.changed = true;
    lessons.inexact_outcomes |= stored.poison && address::space(address) == Space::Global && !on_host();
  }
  registers_[instruction.result.id] = old;
}

// Reads for the runtime, which takes no part in races.
Word Machine::peek(uint64_t pointer, unsigned size) {
  if (address::on_stack(pointer)) return thread_->stack.load(stack_offset(pointer, size), size);
  if (address::space(pointer) != Space::Parameter || on_host())
    return latest(resolve({.code = Opcode::Load}, pointer, size), size);
  const uint32_t bytes = parameter_bytes(program_.routines[thread_->routine]);
  if (!address::fits(pointer, size, bytes)) out_of_bounds("the kernel's parameters", pointer, size, bytes);
  return state_->launch_of(index_).parameters.load(address::offset(pointer), size);
}

Word Machine::latest(uint64_t address, unsigned size) const {
  const auto index = supposed(*state_).cell_at(address, size);
  if (!index || *index >= state_->cells.size() || !state_->cells[*index]) return state_->memory->load(address, size);
  const Cell& cell = supposed(*state_).cells[*index];
  if (cell.address > address || address + size > cell.address + cell.size)
    return latest(address, 1).with(1, size - 1, latest(address + 1, size - 1));
  return state_->cells[*index]->back().value.part(address - cell.address, size);
}

void Machine::contribute(const Instruction& instruction) {
  const uint64_t address = resolve(instruction, argument(instruction, 0), instruction.access.size);
  if (on_host() || address::space(address) != Space::Global || !state_->launch_of(index_).alone)
    give_up("`contributes` needs a location in global memory, and a kernel that runs alone");
  if (instruction.kind<Update>() == Update::FloatAdd)
    give_up("a float sum is claimed over the reals, which only `prove` can verify");
  const size_t position = &state_->launch_of(index_) - state_->around->launches.data();
  Launch& launch = state_->edit_around().launches[position];
  if (!launch.memory_before->find(address)) give_up("`contributes` needs a location that existed before the kernel");
  Launch::Claim& claim =
      launch.claims
          .try_emplace(address,
                       Launch::Claim{&instruction, launch.memory_before->load(address, instruction.access.size)})
          .first->second;
  if (claim.instruction->detail != instruction.detail) give_up("`contributes` needs one operation for each location");
  claim.expected = stored_by(instruction, claim.expected);
  decided(claim.expected);
  effects.changed = true;
}

}  // namespace warpproof::explore
