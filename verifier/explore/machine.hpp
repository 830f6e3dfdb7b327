// Runs a program's threads on a State. Steps that commute with everything run at once, so the search
// chooses only among accesses of contended cells and a few other points.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>

#include "verifier/check/options.hpp"
#include "verifier/explore/bounds.hpp"
#include "verifier/explore/code.hpp"
#include "verifier/explore/facts.hpp"
#include "verifier/explore/intervals.hpp"
#include "verifier/explore/state.hpp"
#include "verifier/explore/trace.hpp"

namespace warpproof::explore {

// Choice 0 is the plainest: the latest write, the nearest result, the most lanes.
struct Move {
  uint32_t thread = 0, choice = 0;
};

struct Fault {
  FindingKind kind;
  std::string message, help, thread;
  uint32_t site;
};

// What stays the same through every search of one program.
struct Setting {
  Setting(const Program& program, const Deadline& deadline, const CheckOptions& options, bool sequential);

  const Program& program;
  const Deadline& deadline;
  Scheduler scheduler;
  bool lockstep, reductions, symmetric;
  bool sequential;  // the model is sequential consistency
  bool narrow_scopes, has_claims;
  bool saw_unguaranteed = false;  // some launch got less than a fair scheduler
  std::vector<std::optional<Code>> code;
  Intervals intervals;
  Bounds bounds;

  Code& code_of(uint32_t routine);
};

// Bounds on what has been added to one float, over every execution so far.
struct Addends {
  int finest = INT16_MAX;  // the lowest bit of any term, as a biased exponent
  long double magnitude = 0, largest_old = 0;
  bool any_negative = false;

  bool operator==(const Addends&) const = default;
};

// What a machine gathers over all its executions, besides the facts.
struct Lessons {
  bool contradicted = false;  // a fact that it learned contradicts one that it supposes
  bool inexact_outcomes = false, lost_synchronisation = false;
  std::string uncovered;  // why some executions were left out
  boost::unordered_flat_set<std::pair<uint32_t, uint32_t>> raced_sites;
  boost::unordered_flat_map<Location, Addends> addends;

  bool operator==(const Lessons&) const = default;
};

class Machine {
 public:
  // What the last call of start() or step() did.
  struct Effects {
    std::optional<Fault> fault;
    std::vector<Race> races;  // between sites that had not raced before
    bool changed = false;     // something besides the moving thread
    bool touched = false;     // used memory besides its own cell and its stack
  };

  Machine(Setting& setting, const Facts& known, Facts& learned);
  // Starts with all that `leader` has learned, copied into `learned`.
  Machine(Setting& setting, const Machine& leader, Facts& learned);

  bool knows_the_same_as(const Machine& other) const;

  State start();
  uint32_t choices(const State& state, uint32_t thread);
  // False if this choice is not open after all.
  bool step(State& state, Move move);
  // Whether the last step can be left out: a loop iteration that changes nothing could only add synchronisation.
  bool was_idle(const State& before, const State& after, uint32_t thread) const {
    return !effects.changed && after.threads[thread] && after.threads[thread]->print == before.threads[thread]->print;
  }
  // Whether the last step, which led to this state, found a race or a fault that counts.
  bool met_trouble(const State& state) const {
    return (effects.fault || !effects.races.empty()) && !state.has_thread(Status::Excluded);
  }
  // Whether repeating such moves respects that writes become visible in the end.
  static bool is_fair(const State& state, Move move) {
    return move.choice == 0 || state.threads[move.thread]->cell == no_cell;
  }
  bool is_guaranteed(const State& state, uint32_t thread) const;
  const Instruction& next_instruction(const Thread& thread) const {
    return program_.routines[thread.routine].code[thread.pc];
  }
  // Whether the thread is about to branch on a clock, so that in time it goes either way.
  bool is_at_fork(const State& state, uint32_t thread);
  bool is_local_choice(const State& state, uint32_t thread);
  // Whether the thread's code can still reach an access of the cell; a write, if `writes_only`.
  bool may_use(const State& state, uint32_t thread, uint32_t cell, bool writes_only);
  // A launch has ended without the machine running it, or the run is over.
  void end_phase(State& state);
  // Lets the host go on after a launch that was left to the caller.
  void resume_host(State& state);

  std::string thread_name(const State& state, uint32_t thread) const;
  std::string location_name(const State& state, uint64_t address, unsigned size) const;

  Effects effects;
  Lessons lessons;
  bool guessed = false;  // a branch went one way for want of an unknowable value
  Trace* trace = nullptr;
  bool leaves_launches = false;  // to the caller, who finds them Waiting
  std::function<uint64_t(const Instruction&)> host_inputs;

 private:
  struct Range {
    uint32_t first, end;
  };
  struct Halt {};

  // scheduling.cpp
  void begin(State& state);
  void run_to_rest(std::vector<Range> groups);
  bool take_turn(Range group);
  void park_running(const std::vector<Range>& groups, Status status);
  Range group_of(uint32_t thread) const;
  void guarantee_after_step(uint32_t thread);
  void advance_launches(std::vector<Range>& groups);
  void start_launch(size_t index, std::vector<Range>& groups);
  void finish_launch(size_t index);
  void check_claims(const Launch& launch);
  bool has_finished(const std::set<uint32_t>& launches) const;
  void join_launches(View& view, const std::set<uint32_t>& launches) const;
  bool knows_finished_launches(const View& view) const;
  void release_shared_memory(Range block);
  Placement placement(uint32_t thread) const;

  // interpreter.cpp
  void run(uint32_t thread);
  void interpret();
  bool execute(const Instruction& instruction);
  std::optional<bool> is_taken(const Instruction& jump);
  bool library_call(const Instruction& instruction);
  bool input(const Instruction& instruction);
  void exit_thread(const Instruction& instruction);
  void seal(uint32_t index);
  bool park(Status status);
  std::optional<uint32_t> choose();
  bool has_turn();
  Word read(Value operand) const { return operand.known() ? Word{operand.bits} : registers_[operand.id]; }
  Word read_parked(const Thread& thread, unsigned operand);
  uint64_t decided(Word value);
  uint64_t argument(const Instruction& instruction, unsigned index) {
    return decided(read(instruction.operands[index]));
  }
  [[noreturn]] void fail(FindingKind kind, std::string message, std::string help = {});
  void fail_parked(uint32_t thread, FindingKind kind, std::string message, std::string help = {});
  [[noreturn]] void give_up(const std::string& why) const;

  // accesses.cpp
  bool access(const Instruction& instruction);
  uint64_t stack_offset(uint64_t pointer, uint64_t size);
  uint64_t resolve(const Instruction& instruction, uint64_t pointer, uint64_t size);
  uint64_t resolve_shared(uint64_t pointer, uint64_t size);
  [[noreturn]] void out_of_bounds(const std::string& object, uint64_t pointer, uint64_t size, uint64_t object_size);
  Word stored_by(const Instruction& instruction, Word old) const;
  void uncontended_access(const Instruction& instruction, uint64_t address);
  Word peek(uint64_t pointer, unsigned size);
  Word latest(uint64_t address, unsigned size) const;
  void contribute(const Instruction& instruction);
  std::string object_name(const State& state, uint64_t address) const;

  // races.cpp
  uint8_t record_kind(const Instruction& instruction, uint64_t address, Word old, Word& stored);
  bool commutes_as_sum(const Instruction& instruction, uint64_t address, Word old, Word& sum);
  bool needs_record(uint64_t address, bool writes);
  void track(const Access& access, uint8_t kind, uint64_t address, bool on_cell);
  void conflict(const Record& earlier, const Record& later, uint64_t address, unsigned size, bool on_cell);
  void note_race(const Record& earlier, uint64_t address, unsigned size, bool read_only);
  bool knows(const View& view, const Record& record) const;
  bool morally_strong(const Record& earlier, const Record& later) const;
  void count_record(const Record& record, uint64_t granule, bool adding);
  void add_sharer(Granule& granule, Record record, uint64_t start);
  void add_writer(Granule& granule, Record record, uint64_t start);
  static void for_each_record(const Object& object, uint64_t start,
                              const std::function<void(const Record&, uint64_t)>& visit);
  View::Entry end_epoch(uint32_t index);
  View release_view();
  void drop_dead_epochs(View& view) const;

  // cells.cpp
  bool cell_access(const Instruction& instruction, uint32_t cell, uint64_t address);
  void learn_use(const Instruction& instruction, uint32_t cell);
  Access effective(Access access) const;
  Placement scoped_place() const;
  static uint32_t oldest_readable(const State& state, const Thread& thread, uint32_t cell);
  void observe(const Write& source, const Access& access, uint32_t cell);
  void acquire(Scope scope, uint32_t cell);
  void release(Scope scope, uint32_t cell);
  Write make_write(Word value, const Access& access, uint32_t cell, const Write* continued);
  void insert_write(uint32_t cell, size_t after, Write write);
  void note_read(const Access& access, uint32_t cell);
  void note_write(const Access& access, uint32_t cell);
  bool fence(const Instruction& instruction);
  void forget_unreadable_writes();

  // barriers.cpp
  bool barrier(const Instruction& instruction);
  bool collective(const Instruction& instruction);
  bool release_waiters(Range group);
  bool release_block_barriers(Range block);
  bool release_cluster_barrier(Range group, uint32_t cluster);
  bool release_collectives(Range warp);
  bool grant_turn(Range warp);
  void move_lanes_together(uint32_t last);
  void meet(const std::vector<uint32_t>& threads, const std::vector<Arrival>& arrivals, bool whole_block);
  void deliver(uint32_t thread, Word result);
  void arrive(Arrival arrival);
  std::optional<size_t> find_arrival(Arrival::Kind kind, uint32_t thread, uint32_t number) const;
  Arrival take_arrival(size_t index);
  Range block_range(const State& state, uint32_t thread) const;
  Range warp_range(const State& state, uint32_t thread) const;
  std::vector<uint32_t> converged_above(const State& state, uint32_t thread) const;
  static uint32_t convergences(size_t other_lanes);
  void require_started_cluster();
  void leave_cluster();

  // runtime.cpp
  bool runtime_call(const Instruction& instruction);
  uint64_t allocate(uint64_t size, Side side);
  void free(uint64_t pointer, Side kind);
  bool bulk_transfer(uint64_t target, std::optional<uint64_t> source, Word byte, uint64_t size);
  void enqueue_launch(uint64_t request);
  bool synchronize(uint64_t stream);
  struct Text {
    std::string characters;
    uint32_t arguments = 0;
    bool known = true;
  };
  Text formatted(uint64_t format, uint64_t arguments);
  uint64_t allocate_text(const Text& text);
  Word print(const Text& text);
  std::string string_at(uint64_t pointer);

  const PhaseFacts& supposed(const State& state) const;
  PhaseFacts& learned_now() { return learned_[state_->around->phase]; }
  uint32_t traced(uint32_t thread);
  bool on_host() const { return index_ == host_thread; }

  Setting& setting_;
  const Program& program_;
  const Facts& known_;
  Facts& learned_;
  StateHasher hasher_;
  std::vector<uint64_t> scratch_;
  bool counts_moves_ = true;

  // The running thread.
  State* state_ = nullptr;
  Thread* thread_ = nullptr;
  uint32_t index_ = 0, site_ = 0;
  std::vector<Word> registers_;
  std::optional<uint32_t> choice_;
  bool choice_closed_ = false;
};

}  // namespace warpproof::explore
