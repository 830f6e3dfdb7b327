// What a rewritten kernel calls (kernels/runner/rewriter.cpp), and the kernels that run around it.
#pragma once

#include "kernels/device/claims.cuh"
#include "kernels/device/sample.h"
#include "kernels/device/tally.cuh"

extern "C" {
__constant__ warpproof::device::Setup __warpproof_setup;
}

namespace warpproof::device {

#define SETUP __warpproof_setup

// Instances lie along x in a one-dimensional grid, and else along z.
inline u32 instance() { return blockIdx.x / SETUP.grid[0] + blockIdx.z / SETUP.grid[2]; }
inline Record& record() { return ((Record*)SETUP.records)[instance()]; }
inline u64 style() { return mix(SETUP.seed + instance()); }

inline u32 thread() {
  const u32 block =
      blockIdx.x % SETUP.grid[0] + SETUP.grid[0] * (blockIdx.y + SETUP.grid[1] * (blockIdx.z % SETUP.grid[2]));
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * (threadIdx.z + blockDim.z * block));
}

inline void note_stop(Record& of, Stop why, u64 detail = 0) {
  if (atomicCAS(&of.stop, 0, u32(why)) == 0) of.detail = detail;
}

inline void stop(Stop why, u64 detail = 0) {
  note_stop(record(), why, detail);
  __threadfence();
  asm volatile("exit;");
}

extern "C" void __warpproof_stop(u64 why) { stop(Stop(why)); }
extern "C" void __warpproof_assertfail(u64 text, u64, u32, u64, u64) { stop(Stop::Assertion, text); }
extern "C" int __warpproof_vprintf(u64, u64) { return 0; }

extern "C" void __warpproof_assume(int holds) {
  if (holds) return;
  record().discarded = true;
  stop(Stop::Discarded);
}

// Every loop comes here now and then.
extern "C" void __warpproof_check_budget() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  const u64 started = atomicCAS(&record().started, 0, now);
  if (started && now > started + SETUP.patience_ns) stop(Stop::Abandoned);
}

extern "C" u64 __warpproof_special(u64 which) {
  if (which >= u32(Virtual::Workspace))
    return which == u32(Virtual::Workspace) ? SETUP.workspace >> 32 : u32(SETUP.workspace);
  const u32 axis = which % 3, size = SETUP.grid[axis];
  const u32 value = which / 3 % 2 ? size : (axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : blockIdx.z) % size;
  return which >= u32(Virtual::Cluster) ? value / SETUP.cluster[axis] : value;
}

extern "C" u64 __warpproof_image() { return SETUP.images + instance() * SETUP.image_bytes; }
extern "C" u64 __warpproof_junk() { return SETUP.junk; }

// The real address of an access, or `junk` if it is invalid. Only arithmetic, so that it neither
// orders accesses nor keeps the assembler from moving them.
extern "C" u64 __warpproof_locate(u64 image, u64 pointer, u64 bytes, u64 writes) {
  const u32 index = (u32(pointer >> 32) + SETUP.extras) % object_numbers, offset = u32(pointer) - offset_bias;
  const Placed object = SETUP.object[index % max_objects];
  const bool valid = (pointer >> 56 == global_tag) & (index < SETUP.objects) & (offset + bytes <= object.size) &
                     ((offset & (max(bytes, 1ULL) - 1)) == 0) & (object.writable | !writes);
  const u64 real = (object.writable ? image : SETUP.initial) + object.offset + offset;
  return valid ? real : SETUP.junk;
}

extern "C" u64 __warpproof_locate_generic(u64 image, u64 pointer, u64 bytes, u64 writes) {
  const u64 real = __warpproof_locate(image, pointer, bytes, writes);
  const bool elsewhere =
      (pointer >> 56 != global_tag) & (!__isGlobal((void*)pointer) | __isGridConstant((void*)pointer));
  return elsewhere ? pointer : real;
}

template <class T>
T draw() {
  constexpr bool is_float = type_code<T> & 4;
  Record& own = record();
  const u32 number = atomicAdd(&own.draws, 1);
  const u64 bits = sample(style(), number, 8 * sizeof(T), is_float);
  if (number < logged_inputs)
    own.inputs[number] = bits, own.input_bytes[number] = sizeof(T), own.input_is_float[number] = is_float;
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
void claim(u64 cell, Fold fold, T value) {
  const u64 real = __warpproof_locate(__warpproof_image(), cell, sizeof(T), true);
  if (real != SETUP.junk && SETUP.claims) contribute(((Claim*)SETUP.claims)[(real - SETUP.images) / 4], fold, value);
}

#define CONTRIBUTES(T, name, operation, fold) \
  extern "C" void __warpproof_contributes_##operation##_##name(u64 cell, T value) { claim(cell, Fold::fold, value); }
#define ANNOTATIONS(T, name)                                  \
  extern "C" T __warpproof_any_##name() { return draw<T>(); } \
  CONTRIBUTES(T, name, add, add)                              \
  CONTRIBUTES(T, name, max, max)                              \
  CONTRIBUTES(T, name, min, min)                              \
  CONTRIBUTES(T, name, and, And)                              \
  CONTRIBUTES(T, name, or, Or)                                \
  CONTRIBUTES(T, name, xor, Xor)
ANNOTATIONS(int, s32)
ANNOTATIONS(u32, u32)
ANNOTATIONS(long long, s64)
ANNOTATIONS(u64, u64)
ANNOTATIONS(float, f32)
ANNOTATIONS(double, f64)

constexpr u32 no_cue = ~0U;

// A lane that sleeps on a volatile load yields, and so lets the rest of its warp go on without it.
inline bool turn_moves(u32 turn, u32 cycles) {
  for (const u32 start = clock(); u32(clock()) - start < cycles; __nanosleep(64))
    if (*(volatile u32*)&record().turn != turn) return true;
  return false;
}

// The script comes from unoptimised code and leaves out accesses that do not matter, so instances
// differ in how they match it. A cue that nobody takes is dropped after a while.
inline u32 await_cue(u32 line, u32 touch) {
  constexpr u32 stall_cycles = 200'000;
  const Cue* script = (const Cue*)SETUP.script;
  const u32 me = thread(), steps = SETUP.script_steps, manner = style() >> 32;
  const bool finishes_early = manner & 1, looks_ahead = manner & 2, any_line = (manner & 12) == 0;
  const auto matches = [&](Cue cue) { return cue.touch == touch && (any_line || cue.line == line); };
  for (u32* shared_turn = &record().turn;;) {
    const u32 turn = *(volatile u32*)shared_turn;
    if (turn >= steps) return no_cue;
    u32 mine = turn;
#pragma unroll 1
    while (mine < steps && (script[mine].thread != me || (looks_ahead && !matches(script[mine])))) ++mine;
    const bool skips_own = mine != turn && script[turn].thread == me;
    if (mine == steps ? finishes_early || skips_own : !matches(script[mine])) return no_cue;
    if (mine == turn) return turn;
    if (skips_own || !turn_moves(turn, stall_cycles)) atomicCAS(shared_turn, turn, turn + 1);
  }
}

// Perturbed and steered kernels call these two around each access to memory that threads share.
extern "C" u64 __warpproof_before(u64 line, u64 touch) {
  if (SETUP.script_steps) {
    const u32 cue = await_cue(line, touch);
    __threadfence();
    return cue;
  }
  const u64 bits = mix(style() + (u64(thread()) << 32 | u32(clock())));
  if (bits % 2) turn_moves(0, (bits >> 32) % (512 << (style() >> 32) % 6));
  return no_cue;
}

extern "C" void __warpproof_after(u64 cue) {
  if (cue == no_cue) return;
  __threadfence();
  atomicMax(&record().turn, u32(cue) + 1);
}

template <class Visit>
void for_each_index(u64 count, Visit visit) {
  for (u64 index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x) visit(index);
}

extern "C" __global__ void __warpproof_reset() {
  const u32 chunks = SETUP.image_bytes / sizeof(uint4);
  for_each_index(u64(chunks) * SETUP.instances,
                 [&](u32 i) { ((uint4*)SETUP.images)[i] = ((uint4*)SETUP.initial)[i % chunks]; });
}

extern "C" __global__ void __warpproof_digest() {
  const u32 words = SETUP.image_bytes / sizeof(u32);
  for_each_index(u64(words) * SETUP.instances, [&](u32 i) {
    const u32 *initial = (u32*)SETUP.initial + i % words, *final = (u32*)SETUP.images + i;
    Record& of = ((Record*)SETUP.records)[i / words];
    if (*final != *initial) atomicAdd(&of.digest, mix(mix(u64(i % words + 1) << 32 | *final)));
    if (SETUP.claims && !holds(((Claim*)SETUP.claims)[i], initial, final))
      note_stop(of, Stop::Claim, i % words * sizeof(u32));
  });
}

extern "C" __global__ void __warpproof_count() {
  __shared__ BlockTally endings, stops;
  endings.begin();
  stops.begin();
  for_each_index(SETUP.instances, [&](u32 index) {
    const Record& of = ((Record*)SETUP.records)[index];
    const auto describe = [&](u64* example) { *example = index; };
    if (of.stop) stops.count(SETUP.stops, of.discarded ? u32(Stop::Discarded) : of.stop, describe);
    else endings.count(SETUP.endings, of.digest, describe);
  });
  endings.end();
  stops.end();
}

}  // namespace warpproof::device
