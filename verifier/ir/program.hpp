// The one program form. Calls are inlined, so each thread runs a single flat routine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verifier/ir/address.hpp"
#include "verifier/ir/instruction.hpp"

namespace warpproof {

struct SourceFile {
  std::string path;
  std::string text;
};

// A place in the user's code. Inlined library code takes the site of its call.
struct Site {
  uint32_t file = 0, line = 0, column = 0;
  uint32_t length = 0;  // of the text to underline; 0 if unknown
};

// Who may touch an object. kernels/host/runtime.h uses the same numbers.
enum class Side : uint8_t { Host, Device, Managed, Pinned, Constant, Literal };

struct Variable {
  std::string name;
  uint64_t size = 0;
  Side side = Side::Device;
  std::vector<uint8_t> initial{};  // the rest is zero
  bool dynamic = false;            // shared memory sized by the launch
  std::string symbol{};            // its name in PTX
  uint64_t alignment = 16;         // that a shared variable is sure to have, wherever it is placed

  uint64_t initial_bits(uint64_t offset, unsigned bytes) const;
  // Why an access that needs this alignment may lack it, or "".
  std::string may_misalign(unsigned needed) const;
};

struct StackRegion {
  uint32_t size = 0;
  uint32_t below = 0;   // the region of the calling frame that it sits on; 0 is the empty base
  uint32_t offset = 0;  // in the thread's stack
};

struct Parameter {
  uint32_t offset = 0, size = 0;
};

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t count() const { return uint64_t(x) * y * z; }
  uint32_t operator[](unsigned axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  Dim3 coordinates(uint32_t index) const { return {index % x, index / x % y, index / x / y}; }
  uint32_t index_of(Dim3 point) const { return point.x + x * (point.y + y * point.z); }
  bool operator==(const Dim3&) const = default;
};

struct Routine {
  std::string name;
  std::string symbol;  // its name in PTX
  std::vector<Instruction> code;
  uint32_t registers = 1;  // register 0 does not exist
  std::vector<StackRegion> regions{1};
  uint32_t stack_size = 0;
  std::vector<Parameter> parameters;
  // What a kernel demands of its launch.
  std::optional<Dim3> block, cluster;
  uint32_t max_threads = 1024, max_cluster_blocks = 16;
  uint64_t static_shared = 0;
};

// Where a thread runs. Numbers are unique within an execution.
struct Placement {
  uint32_t warp = 0, block = 0, cluster = 0, gpu = 0;

  // The narrowest scope that holds both threads.
  Scope shared_with(const Placement& other) const {
    if (gpu != other.gpu) return Scope::System;
    if (cluster != other.cluster) return Scope::Gpu;
    return block == other.block ? Scope::Block : Scope::Cluster;
  }
  bool operator==(const Placement&) const = default;
};

enum class Dialect : uint8_t { Ptx, C, X86 };
enum class Quantifier : uint8_t { Exists, NotExists, Forall };

// A register or location whose final value a litmus test names.
struct Observed {
  std::string name;
  std::optional<uint32_t> thread;
  uint32_t index = 0;  // of the register, or of the global
  bool shown = true;   // false if only the filter names it
};

// A formula over the observed values, as straight-line code: register i+1 is observed value i.
struct Predicate {
  std::vector<Instruction> code;
  Value result = truth(true);

  Value apply(Algebra& algebra, const std::vector<Value>& observed) const;
  bool holds(const std::vector<uint64_t>& observed) const;
};

// Thread i of a litmus test runs routine i.
struct Litmus {
  std::string name;
  Dialect dialect = Dialect::Ptx;
  std::vector<Placement> threads;
  std::vector<Observed> observed;
  Quantifier quantifier = Quantifier::Exists;
  Predicate condition, filter;
  std::string condition_text;
};

struct Program {
  std::vector<SourceFile> files;
  std::vector<Site> sites{1};
  std::vector<std::string> messages;
  std::vector<Variable> globals, shared;
  std::vector<Routine> routines;  // without `litmus`, routine 0 is the host's
  std::optional<Litmus> litmus;

  std::string where(uint32_t site) const;
  // The text of a string literal, or "" if `pointer` is not one.
  std::string literal(uint64_t pointer) const;

  template <class Test>
  const Instruction* find(Test test) const {
    for (const Routine& routine : routines)
      for (const Instruction& instruction : routine.code)
        if (test(instruction)) return &instruction;
    return nullptr;
  }
  bool has(Opcode code) const {
    return find([code](const Instruction& instruction) { return instruction.code == code; });
  }
};

}  // namespace warpproof
