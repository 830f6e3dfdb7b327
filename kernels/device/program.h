// What the host and the GPU share when many instances of a program's kernel run in one launch.
//
// Each instance has blocks of the original shape and its own copy, or image, of the memory that
// kernels can write. Pointers keep the verifier's values (verifier/ir/address.hpp) and are
// translated at each access, so images can be compared and no instance can reach another's.
#pragma once

#include "kernels/device/tally.h"

namespace warpproof::device {

constexpr u32 max_objects = 2048, max_script_steps = 1024, logged_inputs = 8;

// Of a pointer: its top byte, the range of the next three, and its low word at an object's start.
constexpr u32 global_tag = 0x11, object_numbers = 1 << 24, offset_bias = 1U << 31;

// Why an instance ended early. The first reason stands.
enum class Stop : unsigned char { None, Abandoned, Discarded, Assertion, Trap, InvalidAccess, Claim };
enum class Touch : unsigned char { Read, Write, Atomic };

// Special registers that differ between an instance and the real grid; each has three axes.
enum class Virtual : unsigned char { Block = 0, Grid = 3, Cluster = 6, Clusters = 9, Workspace = 12 };

struct Placed {
  u32 offset, size;
  u32 writable;  // if not, all instances share the copy that follows the initial image
};

// One access of the counterexample that steered threads follow.
struct Cue {
  u32 thread, line, touch;
};

struct alignas(16) Record {
  u64 digest;   // of the image's changes
  u64 detail;   // an assertion's text, or the offset of a broken claim's cell
  u64 started;  // when a loop first looked at the time
  u32 stop, discarded;
  u32 turn;  // the next cue
  u32 draws;
  u64 inputs[logged_inputs];
  unsigned char input_bytes[logged_inputs], input_is_float[logged_inputs];
};

// What `contributes` has been told about one word of an image.
struct Claim {
  u32 kind, count;
  u64 folded;
  double magnitude;
};

struct Setup {
  u64 initial, images, records, claims, script, junk;  // addresses; `claims` may be 0
  u64 image_bytes, seed, patience_ns, workspace;
  u32 instances, script_steps;
  u32 grid[3], cluster[3];
  // Each example is an instance. Stops are counted apart, so that varied images cannot crowd them out.
  Tally endings, stops;
  // Constants that only the optimised build has come first, with numbers that count down from -1.
  u32 extras, objects;
  Placed object[max_objects];
};

}  // namespace warpproof::device
