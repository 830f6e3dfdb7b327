// The instructions that every front end lowers to and every engine runs.
#pragma once

#include <array>

#include "verifier/ir/address.hpp"
#include "verifier/semantics/update.hpp"

namespace warpproof {

enum class Order : uint8_t { Weak, Relaxed, Acquire, Release, AcquireRelease, Sequential };
enum class Scope : uint8_t { Block, Cluster, Gpu, System };
enum class Proxy : uint8_t { Generic, Surface, Texture, Constant, Alias };

constexpr bool acquires(Order order) { return order == Order::Acquire || order >= Order::AcquireRelease; }
constexpr bool releases(Order order) { return order >= Order::Release; }

// How a memory access or a fence takes part in the memory model.
struct Access {
  Order order = Order::Weak;
  Scope scope = Scope::System;
  Proxy proxy = Proxy::Generic;
  uint8_t size = 0;
  uint8_t alignment = 1;
  uint8_t alias = 0;            // which of the location's virtual addresses is used
  Order failure = Order::Weak;  // if strong: a failing compare-and-swap is only a load, so ordered
  bool reduction : 1 = false;   // `red`, whose read cannot acquire
  bool is_volatile : 1 = false;
  bool is_float : 1 = false;        // a hint for reports
  bool read_only : 1 = false;       // `ld.global.nc`: the kernel must not write the location
  bool global_only : 1 = false;     // the instruction names .global
  bool copies : 1 = false;          // made by cudaMemcpy or cudaMemset, which may touch either side
  bool completes_copy : 1 = false;  // lands a `cp.async`; the bytes must be untouched since it began

  bool strong() const { return order != Order::Weak; }
};

enum class Opcode : uint8_t {
  Compute,    // result = operation(a, b, c)
  Identify,   // result = the special register `detail`
  Any,        // result = any value of the Input `detail`; an unknowable one is from a to b, if b is not 0
  Undefined,  // result = bits that the program must not rely on
  Maths,      // result = library function `detail` of a and b
  Load,       // result = [a]
  Store,      // [a] = b
  Atomic,     // result = [a], and [a] = update `detail` by b and c
  Fence,
  Barrier,     // BarrierKind `detail`: number a, thread count b or 0, predicate c, reduction d or 0; result = trues
  Collective,  // WarpKind `detail`: among lanes a with equal d, on value b; c is a source lane or an Update
  Jump,        // to `detail` if a
  Forget,      // stack region `detail` goes out of scope
  Runtime,     // result = RuntimeCall `detail` of a to d
  Assume,      // only executions in which a holds count
  Contribute,  // the kernel's end finds [a] folded with b by Update `detail`
  Hold,        // this thread's named value `detail` is now a
  Invariant,   // from now on predicate routine `detail` holds after every step
  Fail,        // Failure `detail`; a is a message
  Exit,        // with status a
};

enum class Special : uint8_t {
  ThreadX,
  ThreadY,
  ThreadZ,
  BlockSizeX,
  BlockSizeY,
  BlockSizeZ,
  BlockX,
  BlockY,
  BlockZ,
  GridSizeX,
  GridSizeY,
  GridSizeZ,
  ClusterSizeX,
  ClusterSizeY,
  ClusterSizeZ,
  DynamicSharedBytes,
  GridWorkspace,
};

enum class BarrierKind : uint8_t {
  Aligned,  // every thread must be at the same instruction
  Unaligned,
  Arrive,
  ClusterArrive,
  ClusterWait,
  Tagged,  // litmus: the threads of the block whose code holds tag b
  TaggedArrive,
};

enum class Input : uint8_t { Integer, Float, Unknowable };  // the last: a clock, or a property of the GPU

enum class WarpKind : uint8_t { Sync, Shuffle, Ballot, Match, Reduce, ActiveMask };

enum class Failure : uint8_t {
  Assertion,  // a points to the expression's text
  Trap,
  Unsupported,  // a indexes Program::messages
  Undefined,    // PTX gives this no meaning; a as above
};

// The primitives under kernels/host/runtime.h, which documents them.
enum class RuntimeCall : uint8_t {
  Allocate,
  Release,
  SideOf,
  BulkCopy,
  BulkFill,
  Launch,
  ParameterLayout,
  OrderStream,
  Synchronize,
  Format,
  Print,
};

struct Instruction {
  Opcode code = Opcode::Compute;
  Operation operation{};
  Access access{};
  uint32_t detail = 0;
  uint32_t site = 0;
  Value result{};
  std::array<Value, 4> operands{};

  template <class Kind>
  Kind kind() const {
    return Kind(detail);
  }
  bool accesses_memory() const { return code >= Opcode::Load && code <= Opcode::Atomic; }
  // Whether a kernel may make this access in `space`.
  bool suits(Space space) const {
    return !(space == Space::Local && code == Opcode::Atomic) &&
           !(access.global_only && (space == Space::Local || space == Space::Shared));
  }
  bool falls_through() const {
    return code != Opcode::Exit && code != Opcode::Fail && !(code == Opcode::Jump && operands[0].is(1));
  }
};

}  // namespace warpproof
