// Symbolic execution, one thread at a time. The host is a thread too: at a launch it unfolds the
// kernel's threads, and goes on with memory as they leave it.
#pragma once

#include <set>

#include "verifier/ir/flow.hpp"
#include "verifier/ir/launch.hpp"
#include "verifier/unfold/symbolic_memory.hpp"
#include "verifier/unfold/unfolding.hpp"

namespace warpproof::unfolder {

using Stop = Unfolding::Stop;

// Many paths through one thread, merged, all at one instruction.
struct Path {
  Value guard = truth(true);
  std::vector<Value> registers{};
  SymbolicMemory memory{};
  std::map<uint64_t, uint32_t> barriers_passed{};  // by tag
  std::map<uint32_t, uint32_t> iteration_of{};     // for each loop, the iteration that all the paths began
  StreamOrder streams{};                           // the host's
  std::set<uint32_t> running{};                    // launches that the host has not waited for
};

struct Arrival {
  uint32_t event;
  uint64_t tag;
  uint32_t occurrence;
  Value number;
  Value passed;  // a variable until the barriers are resolved; no width if it does not wait
};

// The threads that run together: one launch, or a whole litmus test.
struct Phase {
  struct Use {
    unsigned size = 0;
    uint32_t thread = no_thread;
    bool by_several = false, written = false, mixed = false, read_only = false;
  };
  struct Claim {
    Value guard, value;
    const Instruction* instruction;
    uint32_t thread;
  };

  std::optional<LaunchShape> shape{};
  const Path* host = nullptr;
  uint32_t first_thread = 0;
  std::map<uint64_t, Use> uses{};
  std::map<uint64_t, uint32_t> locations{};
  std::vector<Arrival> arrivals{};
  std::map<uint64_t, std::vector<Claim>> claims{};
  std::vector<Path> ends{};
};

// What the threads of one unfolding have in common.
struct Context {
  struct Object {
    std::string name;
    uint64_t size;
    Side side;
    Value freed = truth(false);
  };
  struct Footprint {
    std::set<uint32_t> read, written;  // objects
    std::set<uint32_t> after;          // launches
  };

  const Task& task;
  const LoopBounds& bounds;
  Unfolding& out;
  // Found by earlier attempts: (launch, address) pairs that several threads use and one writes.
  std::set<std::pair<uint32_t, uint64_t>>& contended;
  bool found_contention = false;

  std::vector<Object> objects{};
  std::vector<Footprint> launches{};
  Value progress = truth(true);  // the launches so far have ended
  std::map<std::pair<uint64_t, uint64_t>, Value> undefined_bytes{};
  std::set<uint32_t> undefined_variables{};
  std::map<uint32_t, Liveness> liveness{};

  Value undefined(unsigned width);
  Value initial_memory(uint64_t owner, uint64_t address, unsigned size);
  Value host_memory(const Path& host, uint64_t address, unsigned size);
  uint32_t add_event(const Event& event, Unfolding::Details details);
  uint32_t location(Phase& phase, uint64_t address, unsigned size);
  Value final_value(uint32_t location);
  void stop(Stop stop);
};

// phase.cpp
void unfold_litmus(Context& context);
void unfold_launch(Context& context, Path& host, const LaunchShape& shape, uint32_t site);
// barriers.cpp: replaces the barriers' variables in everything that the phase produced.
void resolve_barriers(Context& context, Phase& phase);

class ThreadUnfolder {
 public:
  // `phase` is null for the host.
  ThreadUnfolder(Context& context, Phase* phase, uint32_t routine, uint32_t thread);
  // Returns the merged paths that reach the end.
  Path run(Value guard);

 private:
  struct Iteration {
    uint32_t id = 0, count = 0;
    uint32_t first_event = 0, effects = 0;
    Path start{};
  };
  // Paths wait here in the order that merges most: by position, a loop's next iteration counting
  // as just after its last instruction.
  struct Position {
    uint32_t order, pc;
    bool repeats;
    auto operator<=>(const Position&) const = default;
  };

  // thread_unfolder.cpp
  void follow(Path path, uint32_t pc);
  void enqueue(Path path, Position position);
  void merge(Path& into, const Path& other);
  void begin_iteration(Path& path, uint32_t pc, bool repeats);
  void repeat(Path path, const Instruction& jump);
  Value changed_nothing(const Path& path, const Iteration& iteration, uint32_t pc);
  void execute(Path& path, const Instruction& instruction);
  void barrier(Path& path, const Instruction& instruction);
  void fail(Path& path, const Instruction& instruction);
  void halt(Path& path, Value when, Stop::Kind kind, FindingKind finding, std::string message);
  Value rests_on_undefined(Value term);
  void note_decision(Path& path, Value decided_by);
  Value read(const Path& path, Value operand);
  uint32_t add_event(Event event, Value guard, Value value = {}, Value pointer = {});

  // accesses.cpp
  Value access(Path& path, const Instruction& instruction);
  Value access_at(Path& path, const Instruction& instruction, Value pointer, uint64_t target, Value hits);
  Value shared_access(Path& path, const Instruction& instruction, Value pointer, uint64_t address, Value guard);
  std::vector<uint64_t> candidates(Path& path, Value pointer, unsigned size);
  std::optional<uint64_t> object_size(uint64_t pointer) const;
  bool permitted(Path& path, const Instruction& instruction, uint64_t pointer, Value hits);
  uint64_t resolve(uint64_t pointer) const;
  bool is_contended(uint64_t address, const Instruction& instruction);
  Value load_private(const Path& path, uint64_t address, unsigned size);

  // runtime.cpp
  Value runtime_call(Path& path, const Instruction& instruction);
  uint64_t fixed(const Path& path, Value operand);

  Context& context_;
  Terms& terms_;
  Phase* phase_;
  uint32_t routine_index_, thread_;
  const Routine& routine_;
  uint32_t site_ = 0, effects_ = 0, iterations_begun_ = 0, steps_ = 0;
  std::map<uint32_t, uint32_t> loop_end_, certain_rounds_;
  std::map<uint32_t, Iteration> iterations_;
  std::map<Position, Path> waiting_;
  std::optional<Path> ended_;
};

}  // namespace warpproof::unfolder
