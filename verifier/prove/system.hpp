// A kernel as a transition system for any number of threads. A thread stands at a location, with
// values for that location's variables. A step is one access to a cell, which is memory that the
// kernel writes, and the thread's own computation up to its next such access.
#pragma once

#include <map>
#include <set>

#include "verifier/explore/host_run.hpp"
#include "verifier/prove/specification.hpp"
#include "verifier/semantics/terms.hpp"

namespace warpproof::prove {

constexpr uint32_t none = ~0U;
constexpr uint32_t entry = 0, finish = 1;  // locations

struct Fold {
  Update update = Update::Add;
  Format format = Format::Single;

  bool on_floats() const { return update >= Update::FloatAdd; }
  Value apply(Algebra& algebra, Value a, Value b) const { return updated(algebra, update, format, a, b); }
  // As `contributes` compares: floats with ==, and any two NaNs alike.
  Value agree(Algebra& algebra, Value a, Value b) const;
  bool operator==(const Fold&) const = default;
};

struct Cell {
  std::string name;
  uint64_t address = 0;
  Value value, initial;  // a variable, and its bits at the launch
  std::optional<Fold> claim{};
  uint32_t claim_site = 0;
};

// A place for one of a thread's values. Only registers and the stack exist on a GPU.
struct Slot {
  enum Kind : uint8_t { Named, Input, Register, Stack, Contribution } kind;
  uint64_t index;  // the name's address, the instruction, the register, the address or the cell
  uint8_t width;
  auto operator<=>(const Slot&) const = default;
};
using Slots = std::map<Slot, Value>;

struct Location {
  uint32_t pc = 0, site = 0;
  Slots slots{};  // as terms over `variables`
  std::vector<Value> variables{};
};

struct Input {
  Value value;
  uint32_t site = 0;
  bool is_float = false;
  bool operator==(const Input&) const = default;
};

struct Fault {
  std::optional<FindingKind> kind;  // none for what the prover does not model
  std::string message;
  uint32_t site = 0;
  bool operator==(const Fault&) const = default;
};

// The device-wide fences that follow a step's access.
struct Fences {
  bool acquire = false, release = false, release_after_acquire = false;
  bool operator==(const Fences&) const = default;
};

// Variables with their new values, all assigned at once.
using Updates = std::vector<std::pair<Value, Value>>;

struct Transition {
  uint32_t from = none, to = none;  // a fault leads nowhere
  Value guard = truth(true);
  Updates updates{};
  const Instruction* access = nullptr;
  uint32_t cell = none;
  bool writes = false;  // false for a compare-and-swap that fails
  Fences fences{};
  std::vector<Input> inputs{};
  std::vector<std::pair<uint32_t, Value>> contributions{};  // by cell
  std::optional<Fault> fault{};
};

// A variable that stands for `body` gathered over all threads.
struct Aggregate {
  Specification kind;
  Value body, value;
};

struct StatedInvariant {
  Value holds;  // over cells and aggregates
  uint32_t site;
};

enum class Launches : uint8_t { AsWritten, AnySize };

struct System {
  System(const Program& whole, explore::HostRun::Launch launched) : program(whole), launch(std::move(launched)) {}

  const Program& program;
  explore::HostRun::Launch launch;
  Terms terms;
  std::vector<Cell> cells;
  std::vector<Location> locations;
  std::vector<Transition> transitions;
  Transition start;  // gives the cells and a thread at `entry` their first values
  std::vector<Aggregate> aggregates;
  std::vector<StatedInvariant> invariants;

  std::map<Slot, Value> variables;                    // a thread's, at any location
  std::map<Special, Value> indices, sizes;            // those that can vary; they never change
  Value well_placed = truth(true);                    // the indices are within the sizes
  std::set<std::pair<uint64_t, unsigned>> constants;  // addresses and sizes of what is only read
  bool assumes = false;
  std::string buffer;         // one that is indexed by the thread, and so may suit launches of only one size
  bool approximates = false;  // some result stands as an input, so a run may be none of the kernel's

  const Routine& kernel() const { return program.routines[launch.shape.kernel]; }
  Value variable(Slot slot);
  // The value of `term` once the updates are made.
  Value after(const Updates& updates, Value term);
  bool is_fixed(Value variable) const;
  uint32_t cell_of(Value variable) const;
  std::set<uint32_t> cells_in(Value term) const;
  // Whether it depends on nothing but cells and the launch's size.
  bool is_global(Value term) const;
  // `term` with each subterm that `known` lists replaced. Gives nothing if a variable remains that
  // can change.
  std::optional<Value> express(Value term, Terms::Substitution known);
  bool claims_float_sum() const;
  // Whether the compiler might make one instruction, which rounds once, of a product and a sum.
  bool may_fuse() const;
};

// `host` stands at `launch`. Throws Undecided for a kernel that has no such system.
std::unique_ptr<System> build_system(const Program& program, const explore::HostRun& host,
                                     const explore::HostRun::Launch& launch, Launches launches,
                                     const Deadline& deadline);

}  // namespace warpproof::prove
