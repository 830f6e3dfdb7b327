#include "verifier/prove/stepper.hpp"

#include <fmt/format.h>

namespace warpproof::prove {

namespace {

constexpr size_t max_paths = 1024, max_cells = 32, max_elements = 1024;
constexpr uint32_t max_depth = 64;
// A loop with a fixed count is run through, unless the step grows longer than this.
constexpr uint64_t max_step_instructions = 20'000;
const std::string uninitialised = "this may use a value that was never initialised";

bool is_index(Special which) {
  return which <= Special::ThreadZ || (which >= Special::BlockX && which <= Special::BlockZ);
}

// Debug builds pass a truth value as a choice of two numbers. Computing on each keeps it plain.
Value compute(Terms& terms, Operation operation, Value a, Value b, Value c) {
  if (terms.is(a, Op::Select) && b.known() && c.known())
    if (const auto [condition, yes, no] = terms[a].operands; yes.known() && no.known())
      return terms.select(condition, terms.apply(operation, yes, b, c), terms.apply(operation, no, b, c));
  return terms.apply(operation, a, b, c);
}

}  // namespace

Stepper::Stepper(System& system, const explore::HostRun& host, Launches launches, const Deadline& deadline)
    : system_(system),
      terms_(system.terms),
      kernel_(system.kernel()),
      host_(host),
      launches_(launches),
      deadline_(deadline),
      liveness_(kernel_),
      objects_(host.objects()) {}

std::vector<Arrival> Stepper::steps_from(const Location& location, bool is_entry) {
  Path first{.pc = location.pc, .registers = std::vector<Value>(kernel_.registers), .may_access = !is_entry};
  for (const auto& [slot, value] : location.slots) {
    if (slot.kind == Slot::Register) first.registers[slot.index] = value;
    else if (slot.kind == Slot::Stack) first.stack.store(terms_, slot.index, value);
    else first.ghosts[slot] = value;
  }
  first.loop_guards[location.pc] = truth(true);
  executed_ = 0;
  std::vector<Path> ended;
  explore(std::move(first), ended);
  std::vector<Arrival> arrivals;
  arrivals.reserve(ended.size());
  for (Path& path : ended) arrivals.push_back(arrival(path));
  return arrivals;
}

void Stepper::explore(Path first, std::vector<Path>& ended) {
  for (std::vector<Path> pending{std::move(first)}; !pending.empty();) {
    Path path = std::move(pending.back());
    pending.pop_back();
    while (!path.step.guard.is(0) && execute(path, pending))
      if (++executed_ % 4096 == 0) deadline_.check();
    if (ended.size() == max_paths)
      throw Undecided(fmt::format("{}: one step has more than the prover's limit of {} paths",
                                  system_.program.where(kernel_.code[path.pc].site), max_paths));
    if (!path.step.guard.is(0)) ended.push_back(std::move(path));
  }
}

Arrival Stepper::arrival(Path& path) {
  if (path.step.fault) return {std::move(path.step)};
  if (kernel_.code[path.pc].code == Opcode::Exit) {
    std::erase_if(path.ghosts, [](const auto& ghost) { return ghost.first.kind != Slot::Named; });
    return {std::move(path.step), none, std::move(path.ghosts)};
  }
  Slots slots = std::move(path.ghosts);
  for (const uint32_t live : liveness_.before(path.pc))
    if (const Value value = path.registers[live]; value.width) slots[{Slot::Register, live, value.width}] = value;
  for (const auto& [address, value] : path.stack.pieces()) slots[{Slot::Stack, address, value.width}] = value;
  return {std::move(path.step), path.pc, std::move(slots)};
}

bool Stepper::fail(Path& path, std::optional<FindingKind> kind, std::string message) {
  const uint32_t site = kernel_.code[path.pc].site;
  if (path.depth > 0) throw Undecided(system_.program.where(site) + ": in an invariant, " + message);
  path.step.fault = {kind, std::move(message), site};
  return false;
}

// Returns whether the path is still possible.
bool Stepper::restrict(Path& path, Value condition) {
  if (!condition.known()) {
    const Value opposite = terms_.invert(condition);
    if (const auto found = path.decided.find(condition.id); found != path.decided.end())
      condition = truth(found->second);
    else path.decided[condition.id] = true, path.decided[opposite.id] = false;
  }
  path.step.guard = terms_.both(path.step.guard, condition);
  return !path.step.guard.is(0);
}

// An axis that main() does not use stays unused, apart from x.
Value Stepper::special(Special which) {
  const LaunchShape& shape = system_.launch.shape;
  const unsigned width = which == Special::GridWorkspace ? 64 : 32, axis = unsigned(which) % 3;
  if (which > Special::GridSizeZ) return constant(shape.special(which, 0), width);
  const Special extent = is_index(which) ? Special(unsigned(which) + 3) : which;
  const uint64_t written = shape.special(extent, 0);
  const bool varies = launches_ == Launches::AnySize && (axis == 0 || written > 1);
  if (!varies && (which == extent || written == 1)) return constant(which == extent ? written : 0, width);
  const auto [found, fresh] = (which == extent ? system_.sizes : system_.indices).try_emplace(which);
  if (!fresh) return found->second;
  const Value value = found->second = terms_.variable(width);
  const uint64_t largest = extent <= Special::BlockSizeZ ? kernel_.max_threads : axis == 0 ? INT32_MAX : UINT16_MAX;
  const Value within = which == extent
                           ? terms_.both(terms_.nonzero(value), terms_.less(value, constant(largest + 1, width)))
                           : terms_.less(value, special(extent));
  system_.well_placed = terms_.both(system_.well_placed, within);
  return value;
}

// The result of a long computation stands as any value, which keeps Z3's formulas small.
Value Stepper::shallow(Path& path, Value term) {
  depths_.resize(terms_.size());
  terms_.walk(
      term, [&](Value part) { return depths_[part.id] > 0; },
      [&](Value part) {
        for (const Value operand : terms_[part].operands)
          depths_[part.id] = std::max(depths_[part.id], depths_[operand.id] + 1);
      });
  if (depths_[term.id] <= max_depth || path.depth > 0) return term;
  system_.approximates = true;
  Value& value = inputs_[{path.pc, path.inputs_at[path.pc]++}];
  if (value.width == 0) value = terms_.variable(term.width);
  path.step.inputs.push_back({value, kernel_.code[path.pc].site});
  return value;
}

Value Stepper::input(Path& path, const Instruction& instruction) {
  Value& value = inputs_[{path.pc, path.inputs_at[path.pc]++}];
  if (value.width == 0) value = terms_.variable(instruction.result.width);
  const bool library = instruction.code == Opcode::Maths;
  const bool is_float = library || instruction.kind<warpproof::Input>() == warpproof::Input::Float;
  system_.approximates |= library || instruction.kind<warpproof::Input>() == warpproof::Input::Unknowable;
  path.step.inputs.push_back({value, instruction.site, is_float});
  return path.ghosts[{Slot::Input, path.pc, value.width}] = value;
}

bool Stepper::execute(Path& path, std::vector<Path>& pending) {
  const Instruction& instruction = kernel_.code[path.pc];
  const auto operand = [&](unsigned index) { return read(path, instruction.operands[index]); };
  const bool defined =
      std::ranges::all_of(instruction.operands, [&](Value used) { return used.known() || read(path, used).width; });
  const bool only_moves = instruction.code == Opcode::Compute || instruction.code == Opcode::Store;
  if (!defined && !only_moves) return fail(path, {}, uninitialised);
  if (path.depth > 0 && (instruction.code == Opcode::Any || instruction.code == Opcode::Maths ||
                         (instruction.code >= Opcode::Assume && instruction.code != Opcode::Invariant)))
    return fail(path, {}, "only reading and arithmetic are allowed");
  switch (instruction.code) {
    case Opcode::Compute:
      write(path, instruction,
            defined ? shallow(path, compute(terms_, instruction.operation, operand(0), operand(1), operand(2)))
                    : Value{});
      break;
    case Opcode::Identify: write(path, instruction, special(instruction.kind<Special>())); break;
    case Opcode::Maths:
    case Opcode::Any: write(path, instruction, input(path, instruction)); break;
    case Opcode::Undefined: write(path, instruction, {}); break;
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::Atomic:
    case Opcode::Contribute:
      if (!access(path, instruction, pending)) return false;
      break;
    case Opcode::Fence:
      if (Fences& fences = path.step.fences;
          instruction.access.scope >= Scope::Gpu && instruction.access.proxy == Proxy::Generic) {
        fences.acquire |= acquires(instruction.access.order);
        fences.release |= releases(instruction.access.order);
        fences.release_after_acquire |= fences.acquire && releases(instruction.access.order);
      }
      break;
    case Opcode::Jump: return jump(path, instruction, pending);
    case Opcode::Forget:
      path.stack.forget(address::of(Space::Local, instruction.detail), kernel_.regions[instruction.detail].size);
      break;
    case Opcode::Runtime:
      if (instruction.kind<RuntimeCall>() != RuntimeCall::Print)
        return fail(path, {}, "the prover does not model the runtime's calls in kernels");
      write(path, instruction, constant(0, 64));
      break;
    case Opcode::Assume:
      system_.assumes = true;
      restrict(path, operand(0));
      break;
    case Opcode::Hold: path.ghosts.at({Slot::Named, operand(0).bits, operand(1).width}) = operand(1); break;
    case Opcode::Invariant:
      if (!specify(path, instruction)) return false;
      break;
    case Opcode::Fail:
      if (instruction.kind<Failure>() == Failure::Unsupported)
        return fail(path, {}, system_.program.messages[operand(0).bits]);
      return fail(path, FindingKind::Assertion,
                  describe_failure(system_.program, instruction.kind<Failure>(), operand(0).bits));
    case Opcode::Exit: return false;
    default: return fail(path, {}, "the prover does not model barriers and warp collectives");
  }
  ++path.pc;
  return true;
}

// A step ends at the head of a loop that it would go round again after deciding something.
bool Stepper::jump(Path& path, const Instruction& instruction, std::vector<Path>& pending) {
  const Value condition = read(path, instruction.operands[0]);
  const bool open = !condition.known() && !path.decided.contains(condition.id);
  if (open) {
    restrict(pending.emplace_back(path), condition);
    restrict(path, terms_.invert(condition));
  }
  if (!(condition.known() ? condition.bits : path.decided.at(condition.id))) return ++path.pc, true;
  const bool repeats = instruction.detail <= path.pc;
  path.pc = instruction.detail;
  if (!repeats) return true;
  const auto [last, first_time] = path.loop_guards.try_emplace(path.pc, path.step.guard);
  if (first_time || (last->second == path.step.guard && executed_ < max_step_instructions)) return true;
  return path.depth > 0 && fail(path, {}, "a loop needs a small, fixed count");
}

std::optional<Fault> Stepper::refusal(const Instruction& instruction, uint64_t pointer) const {
  const Space space = address::space(pointer);
  const uint32_t object = address::object(pointer);
  if (space == Space::Shared) return Fault{{}, "the prover does not model shared memory"};
  std::optional<uint64_t> size;
  if (space == Space::Global && object < objects_.size()) size = objects_[object].size;
  if (space == Space::Local && object < kernel_.regions.size()) size = kernel_.regions[object].size;
  if (space == Space::Parameter && instruction.code == Opcode::Load) size = system_.launch.parameters.size();
  if (!size || !address::fits(pointer, instruction.access.size, *size) || pointer % instruction.access.alignment != 0)
    return Fault{{}, "this access may be invalid"};
  if (!instruction.suits(space)) return Fault{{}, describe_wrong_space(instruction)};
  if (space != Space::Global) return std::nullopt;
  Instruction effect = instruction;
  if (effect.code == Opcode::Contribute) effect.code = Opcode::Store;
  if (objects_[object].freed) return Fault{{}, objects_[object].name + " has been freed"};
  if (const std::string why = side_violation(objects_[object].side, false, effect); !why.empty())
    return Fault{{}, objects_[object].name + " " + why};
  if (!host_.initialised(object, address::offset(pointer), instruction.access.size))
    return Fault{{}, "the prover needs " + objects_[object].name + " to be initialised before the launch"};
  return std::nullopt;
}

Value Stepper::constant_at(uint64_t address, unsigned size) {
  const bool global = address::space(address) == Space::Global;
  if (global && !contents_.contains(address::object(address)))
    contents_[address::object(address)] = host_.read(address::object(address));
  const std::vector<uint8_t>& bytes = global ? contents_[address::object(address)] : system_.launch.parameters;
  uint64_t bits = 0;
  for (unsigned i = 0; i < size; ++i) bits |= uint64_t(bytes.at(address::offset(address) + i)) << (8 * i);
  if (global) system_.constants.emplace(address, size);
  return constant(bits, size * 8);
}

uint32_t Stepper::cell_at(uint64_t address, unsigned size, bool written) {
  for (uint32_t index = 0; index < system_.cells.size(); ++index) {
    const Cell& cell = system_.cells[index];
    if (cell.address == address && cell.value.width == size * 8) return index;
    if (cell.address < address + size && address < cell.address + cell.value.width / 8)
      throw Undecided("the prover does not model access to " + cell.name + " at different sizes");
  }
  if (!written) return none;
  const explore::HostRun::Object& object = objects_[address::object(address)];
  if (system_.cells.size() == max_cells)
    throw Undecided(fmt::format("the kernel writes more than the prover's limit of {} locations, among them {}",
                                max_cells, object.name));
  system_.cells.push_back({show_location(object.name, object.size, address::offset(address), size), address,
                           terms_.variable(size * 8), constant_at(address, size)});
  throw NewCell{};
}

// Splits the path by the element that an index picks. A table that nobody writes needs no split.
bool Stepper::choose_target(Path& path, const Instruction& instruction, Value pointer, std::vector<Path>& pending) {
  std::set<uint64_t> starts;
  for (const Value term : terms_.subterms(pointer))
    for (const Value operand : terms_[term].operands) {
      if (!operand.known()) continue;
      if (address::space(operand.bits) == Space::Shared)
        return fail(path, {}, "the prover does not model shared memory");
      if (address::space(operand.bits) == Space::Global && address::object(operand.bits) < objects_.size())
        starts.insert(operand.bits - address::offset(operand.bits));
    }
  if (starts.empty()) return fail(path, {}, "the prover cannot tell what this pointer points to");
  for (const Value variable : terms_.variables_in(pointer))
    if (system_.is_fixed(variable)) system_.buffer = objects_[address::object(*starts.begin())].name;
  const unsigned size = instruction.access.size;
  Value in_table = truth(false), elsewhere = truth(true), element = constant(0, size * 8);
  for (const uint64_t start : starts) {
    const explore::HostRun::Object& object = objects_[address::object(start)];
    if (object.size / size > (instruction.code == Opcode::Load ? max_elements : max_cells))
      return fail(path, {},
                  fmt::format("the buffer {} is indexed by a value that varies, and is too large to take "
                              "element by element",
                              object.name));
    for (uint64_t target = start; target + size <= start + object.size; target += size) {
      const Value hits = terms_.equal(pointer, target);
      elsewhere = terms_.both(elsewhere, terms_.invert(hits));
      if (instruction.code == Opcode::Load && !refusal(instruction, target) && cell_at(target, size, false) == none) {
        in_table = terms_.either(in_table, hits);
        element = terms_.select(hits, constant_at(target, size), element);
        continue;
      }
      pending.emplace_back(path).target = target;
      restrict(pending.back(), hits);
    }
  }
  Path& from_table = pending.emplace_back(path);
  restrict(from_table, in_table);
  write(from_table, instruction, element);
  ++from_table.pc;
  restrict(path, elsewhere);
  return fail(path, {},
              fmt::format("this access may leave the buffer {}, whose size suits only some launches",
                          objects_[address::object(*starts.begin())].name));
}

bool Stepper::access_stack(Path& path, const Instruction& instruction, uint64_t pointer) {
  const unsigned size = instruction.access.size;
  if (instruction.code == Opcode::Store) {
    const Value value = read(path, instruction.operands[1]);
    path.stack.store(terms_, pointer, value.width ? value : constant(0, size * 8));
    if (value.width == 0) path.stack.forget(pointer, size);
    return true;
  }
  if (instruction.code != Opcode::Load) return fail(path, {}, "this needs a location in global memory");
  bool defined = true;
  const Value value = path.stack.load(terms_, pointer, size, [&](uint64_t, unsigned bytes) {
    defined = false;
    return constant(0, bytes * 8);
  });
  write(path, instruction, defined ? value : Value{});
  return true;
}

bool Stepper::access(Path& path, const Instruction& instruction, std::vector<Path>& pending) {
  const std::optional<uint64_t> chosen = std::exchange(path.target, std::nullopt);
  const Value pointer = chosen ? constant(*chosen, 64) : read(path, instruction.operands[0]);
  if (pointer.width == 0) return fail(path, {}, uninitialised);
  if (!pointer.known()) return choose_target(path, instruction, pointer, pending);
  if (const auto fault = refusal(instruction, pointer.bits)) return fail(path, fault->kind, fault->message);
  if (address::space(pointer.bits) == Space::Local) return access_stack(path, instruction, pointer.bits);
  const unsigned size = instruction.access.size;
  const uint32_t cell = cell_at(pointer.bits, size, instruction.code != Opcode::Load);
  if (cell == none) return write(path, instruction, constant_at(pointer.bits, size)), true;
  if (instruction.code != Opcode::Contribute) return access_cell(path, instruction, cell, pending);

  const Fold fold{instruction.kind<Update>(), instruction.operation.format};
  Cell& claimed = system_.cells[cell];
  if (claimed.claim && claimed.claim != fold) return fail(path, {}, "contributes needs one operation for a location");
  claimed.claim = fold;
  claimed.claim_site = instruction.site;
  const Value value = read(path, instruction.operands[1]);
  Value& latest = path.ghosts[{Slot::Contribution, cell, value.width}];
  const bool again = std::ranges::count(path.step.contributions, cell, &std::pair<uint32_t, Value>::first) > 0;
  latest = again ? fold.apply(terms_, latest, value) : value;
  path.step.contributions.emplace_back(cell, value);
  return true;
}

bool Stepper::access_cell(Path& path, const Instruction& instruction, uint32_t cell, std::vector<Path>& pending) {
  const Value old = system_.cells[cell].value;
  if (path.depth > 0)
    return instruction.code == Opcode::Load ? (write(path, instruction, old), true)
                                            : fail(path, {}, "memory cannot be written");
  if (!path.may_access) return false;
  const Access& how = instruction.access;
  if (how.read_only || how.completes_copy || how.proxy != Proxy::Generic)
    return fail(path, {}, "the prover does not model this kind of access to memory that the kernel writes");
  const Value a = read(path, instruction.operands[1]), b = read(path, instruction.operands[2]);
  if (instruction.code != Opcode::Load && a.width == 0) return fail(path, {}, uninitialised);
  // Fences ahead of the access belong to an earlier step, so here they can only be ignored.
  path.step.fences = {};
  path.may_access = false;
  path.step.access = &instruction;
  path.step.cell = cell;
  if (instruction.code != Opcode::Store) write(path, instruction, old);
  if (instruction.code == Opcode::Load) return true;
  Value stored = a;
  if (instruction.code == Opcode::Atomic && instruction.kind<Update>() == Update::CompareAndSwap) {
    const Value succeeds = terms_.equal(old, a);
    Path& failing = pending.emplace_back(path);
    restrict(failing, terms_.invert(succeeds));
    ++failing.pc;
    restrict(path, succeeds);
    stored = b;
  } else if (instruction.code == Opcode::Atomic) {
    stored = updated(terms_, instruction.kind<Update>(), instruction.operation.format, old, a, b);
  }
  path.step.writes = true;
  path.step.updates.emplace_back(old, stored);
  return true;
}

void Stepper::state_invariant(Path path, uint32_t site) {
  path.step = {};
  path.decided.clear();
  path.loop_guards.clear();
  path.depth = 1;
  ++path.pc;
  std::vector<Path> ended;
  explore(std::move(path), ended);
  Value holds = truth(true);
  for (const Path& end : ended) holds = terms_.both(holds, terms_.implies(end.step.guard, end.result));
  for (const Value variable : terms_.variables_in(holds))
    if (!system_.is_global(variable) && std::ranges::count(system_.aggregates, variable, &Aggregate::value) == 0)
      throw Undecided(system_.program.where(site) + ": this invariant uses one thread's value; give that to a Held");
  if (std::ranges::count(system_.invariants, holds, &StatedInvariant::holds) == 0)
    system_.invariants.push_back({holds, site});
}

// Runs the code for each thread, and leaves `path` at the instruction that gathers its results.
Value Stepper::gather(Path& path) {
  Path each = path;
  each.step = {};
  each.decided.clear();
  each.depth = 2;
  ++each.pc;
  std::vector<Path> ended;
  explore(std::move(each), ended);
  Value body = ended.at(0).result;
  for (const Path& end : ended) body = terms_.select(end.step.guard, end.result, body);
  Terms::Substitution allowed;
  for (const auto& [slot, variable] : system_.variables)
    if (slot.kind == Slot::Named) allowed[variable.id] = variable;
  for (const Cell& cell : system_.cells) allowed[cell.value.id] = cell.value;
  if (!system_.express(body, allowed)) fail(path, {}, "the code for each thread can use only memory and Held values");
  path.pc = ended[0].pc;
  const auto kind = kernel_.code[path.pc].kind<Specification>();
  for (const Aggregate& known : system_.aggregates)
    if (known.kind == kind && known.body == body) return known.value;
  return system_.aggregates.emplace_back(Aggregate{kind, body, terms_.variable(body.width)}).value;
}

bool Stepper::specify(Path& path, const Instruction& instruction) {
  const Value operand = read(path, instruction.operands[0]);
  const auto kind = instruction.kind<Specification>();
  const unsigned depth = kind == Specification::Enter                                        ? 0
                         : kind == Specification::Claim || kind == Specification::EachThread ? 1
                                                                                             : 2;
  if (path.depth != depth)
    return fail(path, {}, "a Held can be read only within total, count, all or some, one at a time, in an invariant");
  if (kind == Specification::Enter) {
    write(path, instruction, truth(true));
    state_invariant(path, instruction.site);
    write(path, instruction, truth(false));
  } else if (kind == Specification::Read) {
    const Slot name{Slot::Named, operand.bits, instruction.result.width};
    write(path, instruction, path.ghosts.contains(name) ? system_.variable(name) : constant(0, name.width));
    if (!operand.known()) return fail(path, {}, "a Held must be named, not indexed");
  } else if (kind == Specification::EachThread) {
    const Value gathered = gather(path);
    const Instruction& gathering = kernel_.code[path.pc];
    write(path, gathering, gathered);
  } else {
    path.result = operand;
    return false;
  }
  return true;
}

}  // namespace warpproof::prove
