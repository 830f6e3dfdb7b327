// Memory accesses. One with a symbolic address becomes a guarded access to each place it may hit.
// Only locations that several threads use, and one writes, give events.
#include "verifier/unfold/unfolder.hpp"

namespace warpproof::unfolder {

namespace {

constexpr size_t max_candidates = 4096;

uint64_t start_of(uint64_t pointer) { return pointer - address::offset(pointer); }

}  // namespace

std::optional<uint64_t> ThreadUnfolder::object_size(uint64_t pointer) const {
  const Program& program = context_.task.program;
  const uint32_t object = address::object(pointer);
  const bool in_kernel = phase_ && phase_->shape;
  switch (address::space(pointer)) {
    case Space::Global:
      return object < context_.objects.size() ? std::optional(context_.objects[object].size) : std::nullopt;
    case Space::Local:
      return object < routine_.regions.size() ? std::optional(routine_.regions[object].size) : std::nullopt;
    case Space::HostStack:
      return object < program.routines[0].regions.size() ? std::optional(program.routines[0].regions[object].size)
                                                         : std::nullopt;
    case Space::Parameter: return parameter_bytes(routine_);
    case Space::Shared:
      if (!in_kernel || object >= program.shared.size()) return std::nullopt;
      return program.shared[object].dynamic ? phase_->shape.value().dynamic_shared : program.shared[object].size;
    default: return std::nullopt;
  }
}

std::vector<uint64_t> ThreadUnfolder::candidates(Path& path, Value pointer, unsigned size) {
  if (pointer.known()) return {pointer.bits};
  std::set<uint64_t> objects;
  for (const Value term : terms_.subterms(pointer))
    for (const Value operand : terms_[term].operands) {
      if (!operand.known()) continue;
      if (address::space(operand.bits) == Space::Shared)
        for (uint32_t i = 0; i < context_.task.program.shared.size(); ++i)
          objects.insert(address::of(Space::Shared, i));
      else if (object_size(operand.bits)) objects.insert(start_of(operand.bits));
    }
  // A pointer read from shared memory could point anywhere.
  if (objects.empty() || context_.task.program.litmus)
    for (uint32_t i = 0; i < context_.objects.size(); ++i)
      if (context_.objects[i].side != Side::Host && context_.objects[i].side != Side::Literal)
        objects.insert(address::of(Space::Global, i));

  std::vector<uint64_t> found;
  Value hits = truth(false), near = terms_.less(pointer, constant(address::bias, 64));
  for (const uint64_t start : objects) {
    const uint64_t reach = address::space(start) == Space::Shared ? address::shared_bias : address::bias;
    near = terms_.either(near, terms_.less(terms_.add(pointer, reach - start), constant(2 * reach, 64)));
    for (uint64_t offset = 0; offset + size <= object_size(start); offset += size) {
      found.push_back(start + offset);
      hits = terms_.either(hits, terms_.equal(pointer, start + offset));
      if (found.size() > max_candidates)
        throw Undecided(context_.task.program.where(site_) + ": this access may hit more than 4,096 places");
    }
  }
  const Value aligned = terms_.equal(terms_.binary(Op::And, pointer, size - 1), 0);
  halt(path, terms_.both(terms_.both(near, aligned), terms_.invert(hits)), Stop::Fault, FindingKind::OutOfBounds,
       "this access is out of bounds");
  halt(path, terms_.invert(hits), Stop::Doubt, {}, "the Z3 engine cannot tell what this pointer points to");
  return found;
}

bool ThreadUnfolder::permitted(Path& path, const Instruction& instruction, uint64_t pointer, Value hits) {
  const auto refuse = [&](FindingKind kind, const std::string& message) {
    return halt(path, hits, Stop::Fault, kind, message), false;
  };
  const auto size = object_size(pointer);
  if (!size || !address::fits(pointer, instruction.access.size, *size))
    return refuse(FindingKind::OutOfBounds, "this access is out of bounds");
  if (phase_ && pointer % instruction.access.alignment != 0)
    return refuse(FindingKind::Misaligned, "this access is misaligned");
  if (address::space(pointer) == Space::Shared)
    if (const std::string why =
            context_.task.program.shared[address::object(pointer)].may_misalign(instruction.access.alignment);
        !why.empty())
      return halt(path, hits, Stop::Doubt, {}, why), false;
  if (address::space(pointer) == Space::HostStack && phase_)
    return refuse(FindingKind::WrongSide, "a kernel cannot reach the host's stack");
  if (phase_ && !instruction.suits(address::space(pointer)))
    return refuse(FindingKind::WrongSide, describe_wrong_space(instruction));
  if (instruction.access.completes_copy)
    return halt(path, hits, Stop::Doubt, {}, "the Z3 engine does not model cp.async"), false;
  if (address::space(pointer) == Space::Shared && address::rank(pointer) != 0)
    return halt(path, hits, Stop::Doubt, {}, "the Z3 engine does not model distributed shared memory"), false;
  if (address::space(pointer) != Space::Global || context_.task.program.litmus) return true;

  const uint32_t index = address::object(pointer);
  const Context::Object& object = context_.objects[index];
  if (const std::string why = side_violation(object.side, !phase_, instruction); !why.empty())
    return refuse(FindingKind::WrongSide, object.name + " " + why);
  if (!object.freed.is(0))
    halt(path, terms_.both(hits, object.freed), Stop::Fault, FindingKind::UseAfterFree,
         object.name + " has been freed");
  const bool writes = instruction.code != Opcode::Load;
  if (phase_) (writes ? context_.launches.back().written : context_.launches.back().read).insert(index);
  for (const uint32_t launch : phase_ ? phase_->host->running : path.running) {
    const Context::Footprint& other = context_.launches[launch];
    if ((other.written.contains(index) || (writes && other.read.contains(index))) &&
        !(phase_ && context_.launches.back().after.contains(launch)))
      return halt(path, hits, Stop::Doubt, {},
                  "the Z3 engine does not model access to " + object.name + " while another launch may use it"),
             false;
  }
  return true;
}

uint64_t ThreadUnfolder::resolve(uint64_t pointer) const {
  if (address::space(pointer) == Space::Parameter) return phase_->shape.value().parameters + address::offset(pointer);
  if (address::space(pointer) != Space::Shared) return pointer;
  return pointer | (thread_ - phase_->first_thread) / phase_->shape.value().block.count() << address::object_shift;
}

Value ThreadUnfolder::load_private(const Path& path, uint64_t address, unsigned size) {
  return path.memory.load(terms_, address, size, [&](uint64_t at, unsigned bytes) {
    if (address::space(at) == Space::Shared) return context_.initial_memory(phase_->first_thread, at, bytes);
    return phase_ && phase_->host && address::space(at) != Space::Local ? context_.host_memory(*phase_->host, at, bytes)
                                                                        : context_.initial_memory(thread_, at, bytes);
  });
}

bool ThreadUnfolder::is_contended(uint64_t address, const Instruction& instruction) {
  if (!phase_ || address::on_stack(address)) return false;
  if (!phase_->shape) return true;
  Phase::Use& use = phase_->uses.try_emplace(address, Phase::Use{instruction.access.size, thread_}).first->second;
  use.by_several |= use.thread != thread_;
  use.written |= instruction.code != Opcode::Load;
  use.read_only |= instruction.access.read_only;
  const std::pair<uint32_t, uint64_t> key{context_.launches.size(), address};
  if (use.size != instruction.access.size)
    use.size = std::max<unsigned>(use.size, instruction.access.size), use.mixed = true;
  if (use.by_several && use.written) context_.found_contention |= context_.contended.insert(key).second;
  return context_.contended.contains(key);
}

Value ThreadUnfolder::shared_access(Path& path, const Instruction& instruction, Value pointer, uint64_t address,
                                    Value guard) {
  const Access& access = instruction.access;
  const uint32_t location = context_.location(*phase_, address, access.size);
  const auto add = [&](EventKind kind, Order order, Value when, Value value) {
    Event event{.kind = kind, .access = access, .location = location, .atomic = instruction.code == Opcode::Atomic};
    event.access.order = event.atomic ? order_of_half(order, kind) : order;
    if (const Value undefined = rests_on_undefined(value); !undefined.is(0))
      context_.stop({Stop::Doubt,
                     terms_.both(when, undefined),
                     thread_,
                     site_,
                     {},
                     "the Z3 engine does not follow uninitialised values between threads"});
    return add_event(event, when, value, pointer);
  };
  if (instruction.code == Opcode::Store)
    return add(EventKind::Write, access.order, guard, read(path, instruction.operands[1])), Value{};
  const Value old = terms_.variable(access.size * 8);
  const Value a = read(path, instruction.operands[1]), b = read(path, instruction.operands[2]);
  if (access.failure == Order::Weak) {
    add(EventKind::Read, access.order, guard, old);
    if (instruction.code == Opcode::Atomic)
      add(EventKind::Write, access.order, guard,
          updated(terms_, instruction.kind<Update>(), instruction.operation.format, old, a, b));
    return old;
  }
  // C's compare-and-swap is an atomic if it succeeds and a load if it fails. One of the two reads
  // happens, and both return `old`.
  const Value succeeds = terms_.equal(old, a);
  context_.out.graph.events[add(EventKind::Read, access.failure, terms_.both(guard, terms_.invert(succeeds)), old)]
      .atomic = false;
  add(EventKind::Read, access.order, terms_.both(guard, succeeds), old);
  add(EventKind::Write, access.order, terms_.both(guard, succeeds), b);
  return old;
}

Value ThreadUnfolder::access_at(Path& path, const Instruction& instruction, Value pointer, uint64_t target,
                                Value hits) {
  const uint64_t address = resolve(target);
  const Value guard = terms_.both(path.guard, hits);
  if (instruction.code == Opcode::Contribute) {
    if (!phase_) return halt(path, hits, Stop::Doubt, {}, "contributes belongs in a kernel"), Value{};
    ++effects_;
    phase_->claims[address].push_back({guard, read(path, instruction.operands[1]), &instruction, thread_});
    return {};
  }
  if (address::space(target) != Space::Parameter && is_contended(address, instruction))
    return shared_access(path, instruction, pointer, address, guard);
  const Value a = read(path, instruction.operands[1]);
  if (instruction.code == Opcode::Store && hits.is(1)) return path.memory.store(terms_, address, a), Value{};
  const Value old = load_private(path, address, instruction.access.size);
  if (instruction.code == Opcode::Load) return old;
  const Value stored = instruction.code == Opcode::Store
                           ? a
                           : updated(terms_, instruction.kind<Update>(), instruction.operation.format, old, a,
                                     read(path, instruction.operands[2]));
  path.memory.store(terms_, address, terms_.select(hits, stored, old));
  return old;
}

Value ThreadUnfolder::access(Path& path, const Instruction& instruction) {
  const Value pointer = read(path, instruction.operands[0]);
  note_decision(path, pointer);
  Value result;
  for (const uint64_t target : candidates(path, pointer, instruction.access.size)) {
    const Value hits = terms_.equal(pointer, target);
    if (hits.is(0) || !permitted(path, instruction, target, hits)) continue;
    const Value value = access_at(path, instruction, pointer, target, hits);
    result = result.width ? terms_.select(hits, value, result) : value;
  }
  return result;
}

}  // namespace warpproof::unfolder
