// Symbolic execution of one step, from a location along every path to the next.
#pragma once

#include "verifier/ir/flow.hpp"
#include "verifier/prove/system.hpp"
#include "verifier/unfold/symbolic_memory.hpp"

namespace warpproof::prove {

// One path. Its transition lacks the target, and the updates of the target's variables.
struct Arrival {
  Transition step;
  uint32_t pc = none;  // none at the kernel's end and at a fault
  Slots slots{};
};

// Thrown when memory that was taken for a constant turns out to be a cell.
struct NewCell {};

class Stepper {
 public:
  Stepper(System& system, const explore::HostRun& host, Launches launches, const Deadline& deadline);

  std::vector<Arrival> steps_from(const Location& location, bool is_entry);

 private:
  // A value without a width was never initialised.
  struct Path {
    uint32_t pc = 0;
    std::vector<Value> registers{};
    SymbolicMemory stack{};
    Slots ghosts{};
    Transition step{};
    std::map<uint32_t, bool> decided{};
    std::map<uint32_t, Value> loop_guards{};
    std::map<uint32_t, unsigned> inputs_at{};
    std::optional<uint64_t> target{};  // chosen for the current instruction's pointer
    bool may_access = true;
    unsigned depth = 0;  // 1 within an invariant, 2 within its code for each thread
    Value result{};
  };

  void explore(Path first, std::vector<Path>& ended);
  // Each of these returns whether the path goes on.
  bool execute(Path& path, std::vector<Path>& pending);
  bool jump(Path& path, const Instruction& instruction, std::vector<Path>& pending);
  bool access(Path& path, const Instruction& instruction, std::vector<Path>& pending);
  bool access_cell(Path& path, const Instruction& instruction, uint32_t cell, std::vector<Path>& pending);
  bool access_stack(Path& path, const Instruction& instruction, uint64_t pointer);
  bool choose_target(Path& path, const Instruction& instruction, Value pointer, std::vector<Path>& pending);
  bool specify(Path& path, const Instruction& instruction);
  bool fail(Path& path, std::optional<FindingKind> kind, std::string message);
  bool restrict(Path& path, Value condition);

  Arrival arrival(Path& path);
  Value special(Special which);
  Value shallow(Path& path, Value term);
  Value input(Path& path, const Instruction& instruction);
  uint32_t cell_at(uint64_t address, unsigned size, bool written);
  Value constant_at(uint64_t address, unsigned size);
  std::optional<Fault> refusal(const Instruction& instruction, uint64_t pointer) const;
  void state_invariant(Path path, uint32_t site);
  Value gather(Path& path);

  static Value read(const Path& path, Value operand) { return operand.known() ? operand : path.registers[operand.id]; }
  static void write(Path& path, const Instruction& instruction, Value value) {
    if (!instruction.result.known()) path.registers[instruction.result.id] = value;
  }

  System& system_;
  Terms& terms_;
  const Routine& kernel_;
  const explore::HostRun& host_;
  const Launches launches_;
  const Deadline& deadline_;
  const Liveness liveness_;
  const std::vector<explore::HostRun::Object> objects_;
  std::map<uint32_t, std::vector<uint8_t>> contents_;
  std::map<std::pair<uint32_t, unsigned>, Value> inputs_;
  std::vector<uint32_t> depths_;  // by term
  uint64_t executed_ = 0;
};

}  // namespace warpproof::prove
