// One thread's instructions. Functions that return bool say whether the instruction is done; if not,
// the thread is parked before it.
#include <fmt/format.h>

#include "verifier/explore/machine.hpp"
#include "verifier/semantics/maths.hpp"

namespace warpproof::explore {

namespace {

constexpr unsigned iterations_per_turn = 256;
constexpr uint32_t max_approximations = 64;
constexpr int64_t sample_integers[] = {0, 1, 2, -1, 3};
constexpr double sample_floats[] = {0.0, 1.0, -1.0, 2.0, -0.0, 0.1, std::numeric_limits<double>::quiet_NaN()};
constexpr uint32_t sample_count = std::size(sample_floats);

uint64_t sample(const Instruction& any, uint32_t choice) {
  const unsigned width = any.result.width;
  if (any.detail) return encode(sample_floats[choice], width == 32 ? Format::Single : Format::Double);
  if (choice < std::size(sample_integers)) return sample_integers[choice] & low_bits(width);
  return low_bits(width - 1) + (choice - std::size(sample_integers));
}

// The nearest result first; then all of them, or as many as the limit allows, evenly spread.
uint32_t approximation_choices(const Approximation& results) {
  return results.count() == 1 ? 1 : 1 + std::min<uint64_t>(results.count() - 1, max_approximations) + 1;
}

uint64_t approximation(const Approximation& results, uint32_t choice) {
  if (choice == 0) return results.nearest();
  return results[uint64_t(__uint128_t(results.count() - 1) * (choice - 1) / (approximation_choices(results) - 2))];
}

}  // namespace

uint32_t Machine::choices(const State& state, uint32_t index) {
  const Thread& thread = *state.threads[index];
  const Instruction& instruction = next_instruction(thread);
  if (thread.cell != no_cell) {
    const Cell& cell = supposed(state).cells[thread.cell];
    const bool ordered = !instruction.access.strong() && !cell.racy;
    if (ordered || thread.cell >= state.cells.size() || !state.cells[thread.cell]) return 1;
    return state.cells[thread.cell]->size() - oldest_readable(state, thread, thread.cell);
  }
  if (is_at_fork(state, index)) return 2;
  if (instruction.code == Opcode::Any) return sample_count;
  if (instruction.code == Opcode::Maths)
    return approximation_choices(
        {instruction.detail, instruction.operation.format, read_parked(thread, 0).bits, read_parked(thread, 1).bits});
  if (instruction.code == Opcode::Collective && instruction.kind<WarpKind>() == WarpKind::ActiveMask)
    return convergences(converged_above(state, index).size());
  return 1;
}

bool Machine::is_at_fork(const State& state, uint32_t index) {
  const Thread& thread = *state.threads[index];
  return next_instruction(thread).code == Opcode::Jump && read_parked(thread, 0).is_unknowable();
}

bool Machine::is_local_choice(const State& state, uint32_t index) {
  const Thread& thread = *state.threads[index];
  const Instruction& instruction = next_instruction(thread);
  if (instruction.code == Opcode::Any || instruction.code == Opcode::Maths || is_at_fork(state, index)) return true;
  if (instruction.code != Opcode::Collective || instruction.kind<WarpKind>() != WarpKind::ActiveMask) return false;
  // Which lanes join the lowest one can be settled now, unless another could come, or come again.
  Code& code = setting_.code_of(thread.routine);
  const Range warp = warp_range(state, index);
  for (uint32_t lane = warp.first; lane < warp.end; ++lane) {
    if (!state.threads[lane]) continue;
    const uint32_t pc = state.threads[lane]->pc;
    if (pc == thread.pc ? lane < index : code.reaches(pc, thread.pc)) return false;
  }
  return !code.reaches(thread.pc + 1, thread.pc);
}

void Machine::run(uint32_t index) {
  index_ = index;
  thread_ = &state_->threads[index].edit();
  Code& code = setting_.code_of(thread_->routine);
  const Word* saved = thread_->live.data();
  for (const uint32_t live : code.live(thread_->pc)) registers_[live] = *saved++;
  thread_->cell = no_cell;
  try {
    interpret();
  } catch (const Halt&) {
    effects.changed = true;
  }
  choice_.reset();
  if (!state_->threads[index]) return;
  thread_->live.clear();
  for (const uint32_t live : code.live(thread_->pc)) thread_->live.push_back(registers_[live]);
  seal(index);
}

void Machine::interpret() {
  const Instruction* code = program_.routines[thread_->routine].code.data();
  Word* registers = registers_.data();
  for (unsigned iterations = 0;;) {
    const Instruction* at = code + thread_->pc;
    for (; at->code == Opcode::Compute; ++at) {
      const Word a = read(at->operands[0]), b = read(at->operands[1]), c = read(at->operands[2]);
      Word& result = registers[at->result.id] = compute(at->operation, a, b, c);
      if (result == Word::approximate()) result = setting_.intervals.compute(at->operation, a, b, c);
      else if (result == Word::unknowable()) result = setting_.bounds.compute(at->operation, a, b, c);
    }
    thread_->pc = at - code;
    site_ = at->site;
    if (at->code == Opcode::Exit) return exit_thread(*at);
    if (at->code != Opcode::Jump) {
      if (!execute(*at)) return;
      ++thread_->pc;
      continue;
    }
    const auto taken = is_taken(*at);
    const bool repeats = taken == true && at->detail <= thread_->pc;
    if (!taken || (repeats && read(at->operands[0]).poison == 0 && !has_turn())) return;
    thread_->pc = *taken ? at->detail : thread_->pc + 1;
    if (repeats) thread_->granted = false;
    if (repeats && ++iterations == iterations_per_turn) return;
  }
}

std::optional<bool> Machine::is_taken(const Instruction& jump) {
  if (!read(jump.operands[0]).is_unknowable() || leaves_launches) return argument(jump, 0);
  const auto choice = choose();
  effects.changed = guessed = true;
  return choice ? std::optional(*choice == 1) : std::nullopt;
}

bool Machine::execute(const Instruction& instruction) {
  Word& result = registers_[instruction.result.id];
  switch (instruction.code) {
    case Opcode::Identify: {
      const Launch* launch = on_host() ? nullptr : &state_->launch_of(index_);
      result = {launch ? launch->shape.special(instruction.kind<Special>(), index_ - launch->first) : 0};
      return true;
    }
    case Opcode::Any: return input(instruction);
    case Opcode::Undefined: result = Word::undefined(instruction.result.width); return true;
    case Opcode::Maths: return library_call(instruction);
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::Atomic: return access(instruction);
    case Opcode::Fence: return fence(instruction);
    case Opcode::Barrier: return barrier(instruction);
    case Opcode::Collective: return collective(instruction);
    case Opcode::Forget: {
      const StackRegion& region = program_.routines[thread_->routine].regions[instruction.detail];
      thread_->stack.fill(region.offset, region.size, Word::undefined(64));
      return true;
    }
    case Opcode::Runtime: return runtime_call(instruction);
    case Opcode::Assume: return argument(instruction, 0) || park(Status::Excluded);
    case Opcode::Contribute: contribute(instruction); return true;
    case Opcode::Fail: {
      const uint64_t message = read(instruction.operands[0]).bits;
      if (instruction.kind<Failure>() == Failure::Unsupported) give_up(program_.messages[message]);
      fail(FindingKind::Assertion, describe_failure(program_, instruction.kind<Failure>(), message));
    }
    default: give_up("the explorer does not model `invariant`");
  }
}

bool Machine::library_call(const Instruction& instruction) {
  const Word a = read(instruction.operands[0]), b = read(instruction.operands[1]);
  const Format format = instruction.operation.format;
  const unsigned width = instruction.result.width;
  Word& result = registers_[instruction.result.id];
  if (!known_.choices && (a.is_approximate() || b.is_approximate() || (!on_host() && (a.poison | b.poison) == 0)))
    return result = setting_.intervals.maths(instruction.detail, format, a, b), true;
  if (a.poison | b.poison)
    return result = compute({Op::FloatAdd, uint8_t(width), uint8_t(width), format, format}, a, b, {}), true;
  if (on_host()) return result = {host_maths(instruction.detail, format, a.bits, b.bits)}, true;
  const Approximation results(instruction.detail, format, a.bits, b.bits);
  if (results.count() == 1) return result = {results.nearest()}, true;
  const auto choice = choose();
  if (!choice) return false;
  if (results.count() - 1 > max_approximations)
    lessons.uncovered = fmt::format("{}: {} may return too many values to try them all", program_.where(site_),
                                    maths_name(instruction.detail));
  result = {approximation(results, *choice)};
  if (trace && result.bits != results.nearest() && width >= 32)
    trace->cause(traced(index_), site_,
                 fmt::format("{} may return {} in place of {}", maths_name(instruction.detail),
                             show_float(result.bits, width / 8), show_float(results.nearest(), width / 8)));
  return true;
}

bool Machine::input(const Instruction& instruction) {
  Word& result = registers_[instruction.result.id];
  const unsigned width = instruction.result.width;
  if (instruction.kind<Input>() == Input::Unknowable) {
    const uint64_t high = argument(instruction, 1);
    return result = high ? setting_.bounds.between(argument(instruction, 0), high, width) : Word::unknowable(), true;
  }
  if (host_inputs) return result = {host_inputs(instruction) & low_bits(width)}, true;
  if (!known_.choices) return result = Word::approximate(), true;
  const auto choice = choose();
  if (!choice) return false;
  lessons.uncovered = program_.where(site_) + ": the explorer tries only a few values of an input";
  result = {sample(instruction, *choice)};
  if (trace)
    trace->note(traced(index_), site_,
                "any = " + (instruction.detail ? show_float(result.bits, width / 8)
                                               : show_value(result.bits, width / 8, false)));
  return true;
}

void Machine::exit_thread(const Instruction& instruction) {
  if (const int status = int(argument(instruction, 0)))
    fail(FindingKind::Assertion, fmt::format("the program exits with status {}", status));
  effects.changed = true;
  if (program_.litmus) {
    for (size_t i = 0; i < program_.litmus->observed.size(); ++i)
      if (const Observed& named = program_.litmus->observed[i]; named.thread == thread_->routine)
        state_->edit_around().observed[i] = registers_[named.index];
  } else if (!on_host()) {
    if (state_->launch_of(index_).shape.cluster.count() > 1) leave_cluster();
    if (const Launch& launch = state_->launch_of(index_); !launch.alone) {
      const size_t position = &launch - state_->around->launches.data();
      thread_->view.drop([&](const View::Entry& entry) { return entry.key - launch.first < launch.count; });
      state_->edit_around().launches[position].view.join(thread_->view);
    }
  }
  state_->threads[index_] = {};
}

void Machine::seal(uint32_t index) {
  Thread& thread = state_->threads[index].edit();
  uint64_t identity = index;
  if (setting_.symmetric && index != host_thread) {
    const Code& code = setting_.code_of(thread.routine);
    const Launch& launch = state_->launch_of(index);
    const bool block_matters = code.needs_block(thread.pc) || !program_.shared.empty() || setting_.narrow_scopes ||
                               (!thread.guaranteed && launch.shape.block.count() > 1);
    if (!code.needs_thread(thread.pc) && state_->around->arrivals.empty() && launch.shape.cluster.count() == 1)
      identity = setting_.lockstep ? 3ULL << 32 | thread.place.warp
                 : block_matters   ? 1ULL << 32 | thread.place.block
                                   : 2ULL << 32 | launch.first;
  }
  const Fingerprint stack = thread.stack.print();
  const unsigned flags = unsigned(thread.status) << 3 | unsigned(thread.guaranteed) << 2 |
                         unsigned(thread.granted) << 1 | unsigned(thread.delivered.has_value());
  scratch_.assign({identity << 8 | flags, thread.pc, stack.low, stack.high, thread.delivered.value_or(Word{}).bits});
  for (const Word& word : thread.live) scratch_.push_back(word.bits), scratch_.push_back(word.poison);
  thread.print = fingerprint_all(scratch_);
}

bool Machine::park(Status status) {
  thread_->status = status;
  return false;
}

std::optional<uint32_t> Machine::choose() {
  if (!choice_) park(Status::Ready);
  return std::exchange(choice_, std::nullopt);
}

bool Machine::has_turn() { return !setting_.lockstep || on_host() || thread_->granted || park(Status::Turn); }

Word Machine::read_parked(const Thread& thread, unsigned operand) {
  const Value value = next_instruction(thread).operands[operand];
  if (value.known()) return {value.bits};
  const std::vector<uint32_t>& live = setting_.code_of(thread.routine).live(thread.pc);
  return thread.live[std::ranges::lower_bound(live, value.id) - live.begin()];
}

uint64_t Machine::decided(Word value) {
  if (value.poison == 0) return value.bits;
  if (value.is_unknowable()) give_up("this depends on a clock or on the kind of GPU; put a constant in its place");
  if (value.is_approximate() && !known_.choices) {
    learned_.choices = true;
    throw Restart{};
  }
  fail(FindingKind::UninitializedRead, "this depends on a value that was never initialised",
       "shared memory, cudaMalloc, malloc and local variables start undefined, as does a shuffle from an absent lane");
}

void Machine::fail(FindingKind kind, std::string message, std::string help) {
  if (!effects.fault) effects.fault = {kind, std::move(message), std::move(help), thread_name(*state_, index_), site_};
  if (trace) trace->fail(traced(index_), site_);
  park(Status::Failed);
  throw Halt{};
}

void Machine::fail_parked(uint32_t thread, FindingKind kind, std::string message, std::string help) {
  index_ = thread;
  thread_ = &state_->threads[thread].edit();
  site_ = next_instruction(*thread_).site;
  try {
    fail(kind, std::move(message), std::move(help));
  } catch (const Halt&) {
    effects.changed = true;
    seal(thread);
  }
}

void Machine::give_up(const std::string& why) const { throw Undecided(program_.where(site_) + ": " + why); }

}  // namespace warpproof::explore
