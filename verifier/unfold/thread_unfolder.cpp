// Control flow of one thread: branching, merging, and unrolling loops.
#include "verifier/semantics/maths.hpp"
#include "verifier/unfold/unfolder.hpp"

namespace warpproof::unfolder {

ThreadUnfolder::ThreadUnfolder(Context& context, Phase* phase, uint32_t routine, uint32_t thread)
    : context_(context),
      terms_(context.out.terms),
      phase_(phase),
      routine_index_(routine),
      thread_(thread),
      routine_(context.task.program.routines[routine]) {
  for (uint32_t pc = 0; pc < routine_.code.size(); ++pc)
    if (routine_.code[pc].code == Opcode::Jump && routine_.code[pc].detail <= pc)
      loop_end_[routine_.code[pc].detail] = pc;
}

Path ThreadUnfolder::run(Value guard) {
  enqueue({guard, std::vector<Value>(routine_.registers)}, {0, 0, false});
  while (!waiting_.empty()) {
    auto next = waiting_.extract(waiting_.begin());
    if (loop_end_.contains(next.key().pc)) begin_iteration(next.mapped(), next.key().pc, next.key().repeats);
    follow(std::move(next.mapped()), next.key().pc);
  }
  return ended_ ? std::move(*ended_) : Path{truth(false), std::vector<Value>(routine_.registers)};
}

void ThreadUnfolder::follow(Path path, uint32_t pc) {
  for (const uint32_t first = pc; !path.guard.is(0); ++pc) {
    const bool joins = (!waiting_.empty() && waiting_.begin()->first.order <= 2 * pc) || loop_end_.contains(pc);
    if (pc != first && joins) return enqueue(std::move(path), {2 * pc, pc, false});
    if (++steps_ % 4096 == 0) context_.task.deadline.check();
    const Instruction& instruction = routine_.code[pc];
    site_ = instruction.site;
    if (instruction.code == Opcode::Exit) {
      const Value status = read(path, instruction.operands[0]);
      note_decision(path, status);
      halt(path, terms_.nonzero(status), Stop::Fault, FindingKind::Assertion,
           "the program exits with a status other than 0");
      if (ended_) merge(*ended_, path);
      else ended_ = std::move(path);
      return;
    }
    if (instruction.code != Opcode::Jump) {
      execute(path, instruction);
      continue;
    }
    const Value condition = read(path, instruction.operands[0]);
    if (condition.is(0)) continue;
    note_decision(path, condition);
    if (!condition.known()) context_.out.threads[thread_].branches.push_back(condition);
    const Value stays = terms_.both(path.guard, terms_.invert(condition));
    Path taken = stays.is(0) ? std::exchange(path, {}) : path;
    taken.guard = terms_.both(taken.guard, condition);
    path.guard = stays;
    if (instruction.detail > pc) enqueue(std::move(taken), {2 * instruction.detail, instruction.detail, false});
    else repeat(std::move(taken), instruction);
  }
}

void ThreadUnfolder::enqueue(Path path, Position position) {
  if (path.guard.is(0)) return;
  if (const auto found = waiting_.find(position); found != waiting_.end()) merge(found->second, path);
  else waiting_.emplace(position, std::move(path));
}

void ThreadUnfolder::merge(Path& into, const Path& other) {
  if (into.streams != other.streams || into.running != other.running)
    throw Undecided(context_.task.program.where(site_) +
                    ": the Z3 engine needs the same launches to be running on every path");
  // Paths that passed different numbers of barriers may end together, but not meet another.
  if (into.barriers_passed != other.barriers_passed) into.barriers_passed = {{~0ULL, 0}};
  for (size_t i = 0; i < into.registers.size(); ++i) {
    Value &mine = into.registers[i], theirs = other.registers[i];
    if (mine == theirs) continue;
    const unsigned width = std::max(mine.width, theirs.width);
    mine = terms_.select(other.guard, theirs.width ? theirs : context_.undefined(width),
                         mine.width ? mine : context_.undefined(width));
  }
  const Path before{.memory = into.memory};
  before.memory.for_each_difference(other.memory, [&](uint64_t address, unsigned size) {
    into.memory.store(
        terms_, address,
        terms_.select(other.guard, load_private(other, address, size), load_private(before, address, size)));
  });
  std::erase_if(into.iteration_of, [&](const auto& entry) {
    return !other.iteration_of.contains(entry.first) || other.iteration_of.at(entry.first) != entry.second;
  });
  into.guard = terms_.either(into.guard, other.guard);
}

void ThreadUnfolder::begin_iteration(Path& path, uint32_t pc, bool repeats) {
  Iteration& iteration = iterations_[pc];
  // An iteration that every path makes is not counted, so a loop with a fixed count needs no bound.
  const uint32_t count = repeats ? iteration.count + (path.guard != iteration.start.guard) : 0;
  path.iteration_of[pc] = ++iterations_begun_;
  iteration = {iterations_begun_, count, uint32_t(context_.out.details.size()), effects_, path};
}

Value ThreadUnfolder::changed_nothing(const Path& path, const Iteration& iteration, uint32_t pc) {
  if (!path.iteration_of.contains(pc) || path.iteration_of.at(pc) != iteration.id || effects_ != iteration.effects)
    return truth(false);
  Value same = truth(true);
  const auto require_equal = [&](Value a, Value b) {
    if (a != b) same = a.width == b.width ? terms_.both(same, terms_.equal(a, b)) : truth(false);
  };
  for (const uint32_t live : context_.liveness.try_emplace(routine_index_, routine_).first->second.before(pc))
    require_equal(path.registers[live], iteration.start.registers[live]);
  if (same.is(0)) return same;
  path.memory.for_each_difference(iteration.start.memory, [&](uint64_t address, unsigned size) {
    require_equal(load_private(path, address, size), load_private(iteration.start, address, size));
  });
  const Unfolding& out = context_.out;
  for (uint32_t event = iteration.first_event; event < out.details.size(); ++event) {
    const Event& write = out.graph.events[event];
    if (write.kind != EventKind::Write || write.thread != thread_) continue;
    const Value rewrites =
        write.atomic ? terms_.equal(out.details[event].value, out.details[event - 1].value) : truth(false);
    same = terms_.both(same, terms_.implies(out.details[event].guard, rewrites));
  }
  return same;
}

void ThreadUnfolder::repeat(Path path, const Instruction& jump) {
  if (path.guard.is(0)) return;
  const uint32_t pc = jump.detail;
  const Iteration& iteration = iterations_[pc];
  const LoopId loop{routine_index_, pc};
  if (path.guard != iteration.start.guard) context_.out.threads[thread_].repeats.push_back(path.guard);
  const Value idle = changed_nothing(path, iteration, pc);
  context_.stop({.kind = Stop::Spin,
                 .guard = terms_.both(path.guard, idle),
                 .thread = thread_,
                 .site = site_,
                 .first_event = iteration.first_event,
                 .end_event = uint32_t(context_.out.details.size())});
  path.guard = terms_.both(path.guard, terms_.invert(idle));
  const unsigned bound = context_.bounds.contains(loop) ? context_.bounds.at(loop) : 1;
  // A loop that is sure to repeat may never end, so if it makes events it has a bound too.
  const bool certain = path.guard == iteration.start.guard;
  const bool made_events = phase_ && context_.out.details.size() > iteration.first_event;
  if (certain ? made_events && ++certain_rounds_[pc] > 16 * bound : iteration.count + 1 >= bound)
    return context_.stop({.kind = Stop::Cut, .guard = path.guard, .thread = thread_, .site = site_, .loop = loop});
  enqueue(std::move(path), {2 * loop_end_[pc] + 1, pc, true});
}

Value ThreadUnfolder::read(const Path& path, Value operand) {
  if (operand.known()) return operand;
  return path.registers[operand.id].width ? path.registers[operand.id] : context_.undefined(operand.width);
}

void ThreadUnfolder::halt(Path& path, Value when, Stop::Kind kind, FindingKind finding, std::string message) {
  context_.stop({kind, terms_.both(path.guard, when), thread_, site_, finding, std::move(message)});
  path.guard = terms_.both(path.guard, terms_.invert(when));
}

// Holds if the term changes when the undefined bits are all flipped, or all zero.
Value ThreadUnfolder::rests_on_undefined(Value term) {
  if (term.known() || context_.undefined_variables.empty()) return truth(false);
  Terms::Substitution flipped, zero;
  for (const Value variable : terms_.variables_in(term))
    if (context_.undefined_variables.contains(variable.id))
      flipped[variable.id] = terms_.invert(variable), zero[variable.id] = constant(0, variable.width);
  if (flipped.empty()) return truth(false);
  return terms_.either(terms_.differ(term, terms_.substitute(term, flipped)),
                       terms_.differ(term, terms_.substitute(term, zero)));
}

void ThreadUnfolder::note_decision(Path& path, Value decided_by) {
  const Value changes = rests_on_undefined(decided_by);
  if (changes.is(0)) return;
  context_.stop({Stop::Fault, terms_.both(path.guard, changes), thread_, site_, FindingKind::UninitializedRead,
                 "this depends on a value that was never initialised"});
}

uint32_t ThreadUnfolder::add_event(Event event, Value guard, Value value, Value pointer) {
  event.thread = thread_;
  event.site = site_;
  const Unfolding::Thread& thread = context_.out.threads[thread_];
  return context_.add_event(event,
                            {guard, value, pointer, uint32_t(thread.branches.size()), uint32_t(thread.repeats.size())});
}

void ThreadUnfolder::barrier(Path& path, const Instruction& instruction) {
  const auto kind = instruction.kind<BarrierKind>();
  const bool tagged = kind >= BarrierKind::Tagged;
  const bool whole_block = kind <= BarrierKind::Unaligned && instruction.operands[0].is(0) &&
                           instruction.operands[1].is(0) && instruction.result.known();
  if (!phase_ || !(tagged || whole_block) || path.barriers_passed.contains(~0ULL))
    return halt(path, truth(true), Stop::Doubt, {},
                "the Z3 engine models only plain block barriers that every path passes equally often");
  ++effects_;
  const uint64_t tag = tagged ? instruction.operands[1].bits : 0;
  // For CUDA the number says which instruction it is, so that divergence shows as a mismatch.
  const Value number = tagged ? read(path, instruction.operands[0])
                              : constant(kind == BarrierKind::Aligned ? &instruction - routine_.code.data() : 0, 32);
  const Value passed = kind == BarrierKind::TaggedArrive ? Value{} : terms_.variable(1);
  const uint32_t event = add_event({EventKind::Barrier}, path.guard);
  phase_->arrivals.push_back({event, tag, path.barriers_passed[tag]++, number, passed});
  if (passed.width) halt(path, terms_.invert(passed), Stop::Blocked, {}, "");
}

void ThreadUnfolder::fail(Path& path, const Instruction& instruction) {
  const Program& program = context_.task.program;
  const Value message = read(path, instruction.operands[0]);
  if (instruction.kind<Failure>() == Failure::Unsupported)
    return halt(path, truth(true), Stop::Doubt, {}, program.messages[message.bits]);
  halt(path, truth(true), Stop::Fault, FindingKind::Assertion,
       describe_failure(program, instruction.kind<Failure>(), message.bits));
}

void ThreadUnfolder::execute(Path& path, const Instruction& instruction) {
  const auto operand = [&](unsigned index) { return read(path, instruction.operands[index]); };
  Value result;
  switch (instruction.code) {
    case Opcode::Compute: result = terms_.apply(instruction.operation, operand(0), operand(1), operand(2)); break;
    case Opcode::Identify:
      result = constant(
          phase_ ? phase_->shape.value().special(instruction.kind<Special>(), thread_ - phase_->first_thread) : 0,
          instruction.result.width);
      break;
    case Opcode::Any:
      result = terms_.variable(instruction.result.width);
      context_.out.inputs.push_back({terms_.both(path.guard, context_.progress), result, thread_, site_,
                                     instruction.kind<Input>() == Input::Float,
                                     instruction.kind<Input>() == Input::Unknowable});
      if (!operand(1).is(0)) result = terms_.minimum(terms_.maximum(result, operand(0), false), operand(1), false);
      break;
    case Opcode::Undefined: result = context_.undefined(instruction.result.width); break;
    case Opcode::Maths:
      if (phase_ || !operand(0).known() || !operand(1).known())
        return halt(path, truth(true), Stop::Doubt, {},
                    "the Z3 engine does not model " + std::string(maths_name(instruction.detail)));
      result = constant(host_maths(instruction.detail, instruction.operation.format, operand(0).bits, operand(1).bits),
                        instruction.result.width);
      break;
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::Atomic:
    case Opcode::Contribute: result = access(path, instruction); break;
    case Opcode::Fence:
      if (phase_) add_event({EventKind::Fence, instruction.access}, path.guard);
      break;
    case Opcode::Barrier: return barrier(path, instruction);
    case Opcode::Forget:
      return path.memory.forget(address::of(phase_ ? Space::Local : Space::HostStack, instruction.detail),
                                routine_.regions[instruction.detail].size);
    case Opcode::Runtime: result = runtime_call(path, instruction); break;
    case Opcode::Assume:
      context_.out.assumed =
          terms_.both(context_.out.assumed, terms_.implies(terms_.both(path.guard, context_.progress), operand(0)));
      break;
    case Opcode::Fail: return fail(path, instruction);
    case Opcode::Hold:
    case Opcode::Invariant:
      return halt(path, truth(true), Stop::Doubt, {}, "the Z3 engine does not check invariants; use `prove`");
    default: return halt(path, truth(true), Stop::Doubt, {}, "the Z3 engine does not model warp collectives");
  }
  if (!instruction.result.known()) path.registers[instruction.result.id] = result;
}

}  // namespace warpproof::unfolder
