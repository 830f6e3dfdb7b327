// Running threads until each needs a choice or waits; starting and ending launches and phases.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

namespace {

constexpr unsigned rounds_per_turn = 64;
// A loop may be waiting on a cell that this search does not know to be contended.
constexpr unsigned max_futile_turns = 64;
// After this many turns, a long loop lets threads that wait for a choice go first.
constexpr uint64_t turns_before_pause = 1 << 14;

}  // namespace

Setting::Setting(const Program& checked, const Deadline& limit, const CheckOptions& options, bool is_sequential)
    : program(checked),
      deadline(limit),
      scheduler(options.scheduler),
      lockstep(options.lockstep && !checked.litmus),
      reductions(options.reductions),
      symmetric(options.reductions && !checked.litmus && options.scheduler < Scheduler::Hsa),
      sequential(is_sequential),
      narrow_scopes(checked.litmus || checked.find([](const Instruction& at) {
        return at.code != Opcode::Barrier && at.access.strong() && at.access.scope < Scope::Gpu;
      })),
      has_claims(checked.has(Opcode::Contribute)),
      code(checked.routines.size()) {}

Code& Setting::code_of(uint32_t routine) {
  if (code[routine]) return *code[routine];
  std::vector<uint32_t> observed;
  if (program.litmus)
    for (const Observed& named : program.litmus->observed)
      if (named.thread == routine) observed.push_back(named.index);
  return code[routine].emplace(program.routines[routine], observed);
}

Machine::Machine(Setting& setting, const Facts& known, Facts& learned)
    : setting_(setting), program_(setting.program), known_(known), learned_(learned) {
  registers_.resize(std::ranges::max(program_.routines, {}, &Routine::registers).registers);
}

Machine::Machine(Setting& setting, const Machine& leader, Facts& learned) : Machine(setting, leader.known_, learned) {
  learned = leader.learned_;
  lessons = leader.lessons;
  counts_moves_ = false;
}

bool Machine::knows_the_same_as(const Machine& other) const {
  return learned_ == other.learned_ && lessons == other.lessons && setting_.intervals == other.setting_.intervals &&
         setting_.bounds == other.setting_.bounds && setting_.saw_unguaranteed == other.setting_.saw_unguaranteed;
}

const PhaseFacts& Machine::supposed(const State& state) const {
  static const PhaseFacts nothing;
  return state.around->phase < known_.phases.size() ? known_.phases[state.around->phase] : nothing;
}

void Machine::begin(State& state) {
  state_ = &state;
  effects = {};
  choice_.reset();
  choice_closed_ = false;
}

State Machine::start() {
  State state{.memory = Shared(Memory{}), .epochs = Shared(Epochs{}), .around = Shared(Surroundings{})};
  state.threads.resize(1);
  begin(state);
  for (const Variable& global : program_.globals) {
    Object object{.size = global.size, .side = global.side, .bytes = Bytes::zeroed()};
    for (size_t at = 0; at < global.initial.size(); ++at)
      if (global.initial[at]) object.bytes.store(at, 1, {global.initial[at]});
    state.memory.edit().globals.emplace_back(std::move(object));
  }
  if (program_.litmus) {
    state.edit_around().launches.push_back({.first = 1, .count = uint32_t(program_.litmus->threads.size())});
    state.edit_around().observed.resize(program_.litmus->observed.size());
  } else {
    Thread& host = state.threads[host_thread].edit();
    host.place = {~0U, ~0U, ~0U, ~0U};
    host.guaranteed = true;
    host.live.assign(setting_.code_of(0).live(0).size(), Word::undefined(64));
  }
  run_to_rest({{host_thread, host_thread + 1}});
  return state;
}

bool Machine::step(State& state, Move move) {
  begin(state);
  // A thread that a long loop paused has no choice to make.
  const bool is_access = state.threads[move.thread]->cell != no_cell,
             accesses = next_instruction(*state.threads[move.thread]).accesses_memory();
  const Range group = group_of(move.thread);
  guarantee_after_step(move.thread);
  if (setting_.lockstep && setting_.reductions && !known_.histories) move_lanes_together(move.thread);
  if (is_access || !accesses) choice_ = move.choice;
  state.threads[move.thread].edit().status = Status::Running;
  run(move.thread);
  if (choice_closed_) return false;
  run_to_rest({group});
  if (known_.histories) forget_unreadable_writes();
  return true;
}

void Machine::resume_host(State& state) {
  begin(state);
  state.edit_around().launches.clear();
  state.threads[host_thread].edit().status = Status::Running;
  run_to_rest({{host_thread, host_thread + 1}});
}

// Threads that can wait for each other.
Machine::Range Machine::group_of(uint32_t thread) const {
  if (thread == host_thread) return {thread, thread + 1};
  const Launch& launch = state_->launch_of(thread);
  return launch.shape.cluster.count() > 1 ? Range{launch.first, launch.first + launch.count}
                                          : block_range(*state_, thread);
}

Placement Machine::placement(uint32_t thread) const {
  if (state_->threads[thread]) return state_->threads[thread]->place;
  if (program_.litmus) return program_.litmus->threads[thread - 1];
  if (thread == host_thread) return {~0U, ~0U, ~0U, ~0U};
  const Launch& launch = state_->launch_of(thread);
  return launch.shape.placement(thread - launch.first, launch.first);
}

// Returns whether some thread is still running.
bool Machine::take_turn(Range group) {
  for (unsigned round = 0; round < rounds_per_turn; ++round) {
    bool running = false, waiting = false, alive = false;
    for (uint32_t thread = group.first; thread < group.end; ++thread) {
      if (state_->is(thread, Status::Running)) run(thread);
      if (!state_->threads[thread]) continue;
      const Status status = state_->threads[thread]->status;
      alive = true;
      running |= status == Status::Running;
      waiting |= status == Status::Blocked || status == Status::Turn;
    }
    if (group.first == host_thread) return running;
    if (!alive) release_shared_memory(group);
    const bool released = waiting && release_waiters(group);
    if (running || !released) return running;
  }
  return true;
}

void Machine::park_running(const std::vector<Range>& groups, Status status) {
  for (const Range group : groups)
    for (uint32_t thread = group.first; thread < group.end; ++thread) {
      if (!state_->is(thread, Status::Running)) continue;
      state_->threads[thread].edit().status = status;
      if (trace && status == Status::Spinning)
        trace->spin(traced(thread), next_instruction(*state_->threads[thread]).site);
      seal(thread);
    }
}

// Brent's method finds the runs that repeat for ever.
void Machine::run_to_rest(std::vector<Range> groups) {
  Fingerprint saved_threads, saved_state;
  for (uint64_t turns = 0, futile_turns = 0;;) {
    std::erase_if(groups, [&](Range group) { return !take_turn(group); });
    if (!groups.empty() && setting_.deadline.passed())
      throw Exhausted(fmt::format("{} in the loop at {}", interrupted ? "interrupted" : "time ran out (see --timeout)",
                                  program_.where(site_)));
    const size_t unfinished = groups.size();
    // The host goes first, so that a launch knows whether it runs alone; but it may be polling.
    if (!state_->is(host_thread, Status::Running) || turns >= turns_before_pause / 2) advance_launches(groups);
    if (groups.empty()) return;
    if (groups.size() > unfinished) {
      turns = 0;
      continue;
    }

    effects.touched = true;
    if (lessons.contradicted && ++futile_turns > max_futile_turns) throw Restart{};
    Fingerprint threads;
    for (const Range group : groups)
      for (uint32_t thread = group.first; thread < group.end; ++thread)
        if (state_->threads[thread]) threads += state_->threads[thread]->print;
    if (threads == saved_threads && hasher_(*state_) == saved_state) {
      advance_launches(groups);
      if (groups.size() > unfinished) continue;
      return park_running(groups, Status::Spinning);
    }
    if (std::has_single_bit(++turns) && turns > 1) saved_threads = threads, saved_state = hasher_(*state_);
    if (turns == turns_before_pause && state_->has_thread(Status::Ready)) return park_running(groups, Status::Ready);
  }
}

bool Machine::is_guaranteed(const State& state, uint32_t thread) const {
  if (state.threads[thread]->guaranteed) return true;
  if (setting_.scheduler != Scheduler::Hsa && setting_.scheduler != Scheduler::HsaObe) return false;
  const auto first = state.threads.begin();
  return std::none_of(first + 1, first + block_range(state, thread).first,
                      [](const auto& lower) { return bool(lower); });
}

void Machine::guarantee_after_step(uint32_t thread) {
  const Scheduler scheduler = setting_.scheduler;
  if (state_->threads[thread]->guaranteed || scheduler == Scheduler::Hsa || scheduler == Scheduler::Unfair) return;
  const bool by_cluster = scheduler <= Scheduler::Cuda;
  const uint32_t cluster = state_->threads[thread]->place.cluster;
  Range range = by_cluster ? group_of(thread) : block_range(*state_, thread);
  if (by_cluster && program_.litmus) range = {1, uint32_t(state_->threads.size())};
  if (scheduler == Scheduler::Lobe) range.first = state_->launch_of(thread).first;
  for (uint32_t other = range.first; other < range.end; ++other) {
    if (!state_->threads[other] || (by_cluster && state_->threads[other]->place.cluster != cluster)) continue;
    state_->threads[other].edit().guaranteed = true;
    seal(other);
  }
  effects.changed = true;
}

bool Machine::has_finished(const std::set<uint32_t>& launches) const {
  return std::ranges::none_of(state_->around->launches, [&](const Launch& launch) {
    return launch.stage != Launch::Finished && launches.contains(launch.id);
  });
}

void Machine::join_launches(View& view, const std::set<uint32_t>& launches) const {
  for (const Launch& launch : state_->around->launches)
    if (launches.contains(launch.id)) view.join(launch.view);
}

bool Machine::knows_finished_launches(const View& view) const {
  return std::ranges::all_of(state_->around->launches, [&](const Launch& launch) {
    return launch.stage != Launch::Finished || view[View::first_launch + launch.id];
  });
}

void Machine::advance_launches(std::vector<Range>& groups) {
  const auto& threads = state_->threads;
  bool finished = false;
  for (size_t index = 0; index < state_->around->launches.size(); ++index) {
    const Launch& launch = state_->around->launches[index];
    const auto first = threads.begin() + (launch.stage == Launch::Running ? launch.first : 0);
    if (launch.stage != Launch::Running ||
        std::any_of(first, first + launch.count, [](const auto& thread) { return bool(thread); }))
      continue;
    finish_launch(index);
    finished = true;
  }
  if (finished && state_->is(host_thread, Status::Blocked)) {
    state_->threads[host_thread].edit().status = Status::Running;
    return groups.push_back({host_thread, host_thread + 1});
  }
  for (size_t index = 0; index < state_->around->launches.size(); ++index) {
    const Launch& launch = state_->around->launches[index];
    if (launch.stage == Launch::Waiting && has_finished(launch.after) && !leaves_launches) start_launch(index, groups);
  }
}

void Machine::start_launch(size_t index, std::vector<Range>& groups) {
  auto& launches = state_->edit_around().launches;
  Launch& launch = launches[index];
  join_launches(launch.view, launch.after);
  launch.stage = Launch::Running;
  const auto count = [&](Launch::Stage stage) { return std::ranges::count(launches, stage, &Launch::stage); };
  const bool host_has_records = !state_->epochs->empty() && state_->epochs->begin()->first.first == host_thread;
  launch.alone = count(Launch::Running) == 1 && knows_finished_launches(launch.view) &&
                 (!state_->threads[host_thread] || state_->is(host_thread, Status::Blocked)) &&
                 !(host_has_records && count(Launch::Waiting) > 0) &&
                 std::ranges::none_of(launches, [&](const Launch& other) {
                   return other.stage == Launch::Waiting && has_finished(other.after);
                 });
  if (setting_.has_claims) launch.memory_before = state_->memory;

  const Scheduler scheduler = setting_.scheduler;
  const bool fits = program_.litmus || (launch.alone && launch.shape.co_resident(program_));
  const bool cannot_spin = !program_.litmus && launch.alone && !setting_.code_of(launch.shape.kernel).loops();
  const bool guaranteed = scheduler == Scheduler::Fair || cannot_spin || (scheduler == Scheduler::Default && fits) ||
                          (scheduler == Scheduler::Cuda && launch.alone && launch.shape.workspace);
  setting_.saw_unguaranteed |= !guaranteed;
  state_->threads.resize(std::max<size_t>(state_->threads.size(), launch.first + launch.count));
  for (uint32_t thread = launch.first; thread < launch.first + launch.count; ++thread) {
    Thread fresh{.routine = program_.litmus ? thread - 1 : launch.shape.kernel,
                 .place = placement(thread),
                 .guaranteed = guaranteed,
                 .view = launch.view};
    fresh.live.assign(setting_.code_of(fresh.routine).live(0).size(), program_.litmus ? Word{} : Word::undefined(64));
    state_->threads[thread] = Shared(std::move(fresh));
  }
  for (uint32_t thread = launch.first; thread < launch.first + launch.count; thread = groups.back().end)
    groups.push_back(group_of(thread));
  effects.changed = true;
}

void Machine::finish_launch(size_t index) {
  Launch& launch = state_->edit_around().launches[index];
  check_claims(launch);
  launch.stage = Launch::Finished;
  launch.view.raise(View::first_launch + launch.id, 1);
  launch.memory_before = {};
  launch.claims.clear();
  if (launch.alone) end_phase(*state_);
}

void Machine::check_claims(const Launch& launch) {
  for (const auto& [address, claim] : launch.claims) {
    const Access& access = claim.instruction->access;
    const Word found = latest(address, access.size), expected = claim.expected;
    site_ = claim.instruction->site;
    if (found.poison | expected.poison) give_up("the value that `contributes` claims is not concrete");
    const auto number = [&](Word value) { return decode(value.bits, claim.instruction->operation.format); };
    if (found == expected || (access.is_float && (number(found) == number(expected) ||
                                                  (std::isnan(number(found)) && std::isnan(number(expected))))))
      continue;
    const auto shown = [&](Word value) {
      return access.is_float ? show_float(value.bits, access.size) : show_value(value.bits, access.size, false);
    };
    if (!effects.fault)
      effects.fault = {
          FindingKind::Invariant, "the final value is not the fold of the contributions",
          fmt::format("the kernel ends with {}, but the contributions give {}", shown(found), shown(expected)), "",
          site_};
    if (trace) trace->freeze();
    state_->threads[host_thread].edit().status = Status::Failed;
    state_->threads[host_thread].edit().print = fingerprint(Status::Failed);
  }
}

void Machine::release_shared_memory(Range blocks) {
  const auto& shared = state_->memory->shared;
  const uint64_t low = address::tag(Space::Shared) | uint64_t(blocks.first) << address::object_shift;
  const uint64_t high = address::tag(Space::Shared) | uint64_t(blocks.end) << address::object_shift;
  if (shared.empty() || shared.lower_bound(low) == shared.lower_bound(high)) return;
  Memory& memory = state_->memory.edit();
  const auto first = memory.shared.lower_bound(low), last = memory.shared.lower_bound(high);
  for (auto object = first; object != last; ++object)
    for_each_record(*object->second, object->first,
                    [&](const Record& record, uint64_t granule) { count_record(record, granule, false); });
  memory.shared.erase(first, last);
  memory.changed();
  for (size_t cell = 0; cell < state_->cells.size(); ++cell)
    if (const uint64_t at = supposed(*state_).cells[cell].address; at >= low && at < high) state_->cells[cell] = {};
}

void Machine::end_phase(State& state) {
  Memory& memory = state.memory.edit();
  for (size_t index = 0; index < state.cells.size(); ++index) {
    const Cell& cell = supposed(state).cells[index];
    if (state.cells[index] && address::space(cell.address) == Space::Global)
      memory.edit(cell.address).bytes.store(address::offset(cell.address), cell.size, state.cells[index]->back().value);
  }
  for (Shared<Object>& object : memory.globals)
    if (!object->shadow.empty()) object.edit().shadow.clear();
  memory.shared.clear();
  memory.changed();
  state.cells.clear();
  state.epochs = Shared(Epochs{});
  state.threads.resize(1);
  if (state.threads[host_thread]) {
    Thread& host = state.threads[host_thread].edit();
    host.view = {};
    host.observed.clear(), host.released.clear(), host.past_reads.clear();
  }
  Surroundings& around = state.edit_around();
  std::erase_if(around.launches, [](const Launch& launch) { return launch.stage == Launch::Finished; });
  uint32_t first = 1;
  for (Launch& launch : around.launches) launch.view = {}, launch.first = std::exchange(first, first + launch.count);
  if (around.launches.empty()) around.streams = {}, around.next_launch = 0;
  around.arrivals.clear();
  around.sc_fences.clear();
  ++around.phase;
}

std::string Machine::thread_name(const State& state, uint32_t thread) const {
  if (program_.litmus) return program_.routines[thread - 1].name;
  if (thread == host_thread) return "host";
  const Launch& launch = state.launch_of(thread);
  const std::string name = launch.shape.thread_name(thread - launch.first);
  return launch.id == 0 ? name : fmt::format("launch {} {}", launch.id + 1, name);
}

uint32_t Machine::traced(uint32_t thread) {
  return trace->thread(thread == host_thread ? 0 : state_->around->phase, thread, thread_name(*state_, thread),
                       placement(thread));
}

}  // namespace warpproof::explore
