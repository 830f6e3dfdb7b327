// The kernels that run a litmus test. The generated file that includes this one first defines
// Word, `test`, `roles`, `locations`, `values`, the tables about them, and play().
//
// Whatever the harness does (warming, stress, waiting) comes before a role's first instruction and
// uses no fence, so it orders nothing within an instance.
#pragma once

#include "kernels/device/tally.cuh"

namespace warpproof::device {

enum Counter { Arrived, Finished = line_bytes / sizeof(u32) };

inline u32 peek(const u32* word) {
  u32 value;
  asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  return value;
}

inline u32 scramble(u32 bits) { return (bits ^ bits >> 15) * 0x9e3779b1 >> 8; }

__noinline__ u32 stress(u64 scratch, u32 kind, u32 lines, u32 spread, u32 count, u32 seed) {
  const u32 lane = threadIdx.x % warp_size;
  if (lane >= (spread ? lines : 1)) return 0;
  u32 sink = 0;
#pragma unroll 2
  for (u32 i = 0; i < count; ++i) {
    u32* word = (u32*)(scratch + ((scramble(seed + i) + lane * 1031) & (lines - 1)) * line_bytes);
    if (kind == 0) asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(word), "r"(i) : "memory");
    else if (kind == 1) asm volatile("red.relaxed.gpu.global.add.u32 [%0], 1;" ::"l"(word) : "memory");
    else sink += peek(word);
  }
  return sink;
}

inline u32 stress(const LitmusLaunch& launch, u32 count, u32 seed) {
  const Settings& settings = launch.settings;
  return stress(launch.scratch, settings.stress, settings.lines, settings.spread, count, seed);
}

// Only lines the threads up in time, so it gives up if some block is not running.
inline void meet(const LitmusLaunch& launch, u32 round) {
  u32* arrived = (u32*)launch.counters + Arrived;
  __syncthreads();
  if (launch.settings.sync < 2) return;
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
#pragma unroll 1
    for (u32 tries = 0; tries < 256 && peek(arrived) < (round + 1) * launch.blocks();) ++tries;
  }
  __syncthreads();
}

// Keeps loads whose values nobody needs, and waits for them.
inline void consume(const LitmusLaunch& launch, u32 sink) {
  if (sink == 0x5ca1ab1e) *(volatile u32*)launch.scratch = sink;
}

inline void pause(u32 cycles) {
  for (const u32 start = clock(); u32(clock()) - start < cycles;) {
  }
}

extern "C" __global__ void __launch_bounds__(1024) run(const __grid_constant__ LitmusLaunch launch) {
  const Settings& settings = launch.settings;
  const Seat here{blockIdx.x / test.rank, blockIdx.x % test.rank, threadIdx.x / warp_size, threadIdx.x % warp_size};
  u32 seed = scramble(launch.salt + blockIdx.x * max_warps + here.warp);
  if (blockIdx.x >= launch.blocks()) {
#pragma unroll 1
    for (u32 burst = 0; burst < 64 && peek((u32*)launch.counters + Finished) < launch.blocks(); ++burst)
      consume(launch, stress(launch, 16, seed + 16 * burst));
    return;
  }

  u32 instance[roles], word[roles][locations];
#pragma unroll
  for (u32 role = 0; role < roles; ++role) {
    instance[role] = launch.instance(here, seats[role]);
#pragma unroll
    for (u32 location = 0; location < locations; ++location)
      word[role][location] = launch.word(instance[role], location);
  }

#pragma unroll 1
  for (u32 round = 0; round < settings.rounds; ++round) {
    Word* memory = (Word*)launch.memory + round * launch.round_words();
    Word* registers = (Word*)launch.registers + round * (values + 1) * launch.instances;
    u32 warmed = 0;
#pragma unroll
    for (u32 role = 0; role < roles; ++role)
#pragma unroll
      for (u32 location = 0; location < locations; ++location) {
        if (!(touched[role] >> location & 1) || instance[role] == launch.nobody) continue;
        u32 value = 0;
        if (settings.warm[role % tuned] >> location % tuned & 1)
          asm volatile("ld.global.ca.b32 %0, [%1];" : "=r"(value) : "l"(memory + word[role][location]) : "memory");
        warmed += value;
      }
    consume(launch, warmed);
    if (settings.sync) meet(launch, round);

    Word seen[values + 1];
#pragma unroll 1
    for (u32 step = 0; step < test.warp * test.lane; ++step) {
      const Seat now = seat_at(launch, test, here, step);
#pragma unroll
      for (u32 role = 0; role < roles; ++role) {
        if (now.warp != seats[role].warp || now.lane != seats[role].lane || instance[role] == launch.nobody) continue;
        if (const u32 noise = settings.noise[role % tuned])
          consume(launch, stress(launch, noise, seed = scramble(seed + 1)));
        if (const u32 delay = settings.delay[role % tuned])
          pause(settings.jitter ? ((seed = scramble(seed + 1)) & 255) * delay / 128 : delay);
        Word* at[locations];
#pragma unroll
        for (u32 location = 0; location < locations; ++location) at[location] = memory + word[role][location];
        if (!play(role, at, seen)) registers[values * launch.instances + instance[role]] = 1;
      }
      if (has_barriers) __syncthreads();
    }
#pragma unroll
    for (u32 value = 0; value < values; ++value)
      if (owner[value] < roles && instance[owner[value]] != launch.nobody)
        registers[value * launch.instances + instance[owner[value]]] = seen[value];
  }
  if (settings.stressors && threadIdx.x == 0) atomicAdd((u32*)launch.counters + Finished, 1);
}

// Counts the outcomes of the last launch, if `salt` is not 0, and resets memory for the next. An
// example holds the observed values, and then whether the run was abandoned.
extern "C" __global__ void __launch_bounds__(256) collect(const __grid_constant__ LitmusLaunch launch) {
  __shared__ BlockTally tally;
  tally.begin();
  if (blockIdx.x + blockIdx.y + threadIdx.x == 0)
    ((u32*)launch.counters)[Arrived] = ((u32*)launch.counters)[Finished] = 0;
  Word* memory = (Word*)launch.memory + blockIdx.y * launch.round_words();
  Word* registers = (Word*)launch.registers + blockIdx.y * (values + 1) * launch.instances;
  for (u32 instance = blockIdx.x * 256 + threadIdx.x; instance < launch.instances; instance += gridDim.x * 256) {
    Word seen[values + 1];
#pragma unroll
    for (u32 value = 0; value < values; ++value)
      seen[value] = owner[value] < roles ? registers[value * launch.instances + instance]
                                         : memory[launch.word(instance, owner[value] - roles)];
    seen[values] = 0;
    if (can_abandon) {
      seen[values] = registers[values * launch.instances + instance];
      registers[values * launch.instances + instance] = 0;
    }
#pragma unroll
    for (u32 location = 0; location < locations; ++location)
      memory[launch.word(instance, location)] = initial[location];
    if (launch.salt == 0) continue;
    u64 key = 0x2545f4914f6cdd1d;
#pragma unroll
    for (u32 value = 0; value < values; ++value) key = mix(key + seen[value]);
    tally.count(launch.tally, seen[values] ? 0 : key, [&](u64* example) {
#pragma unroll
      for (u32 value = 0; value <= values; ++value) example[value] = seen[value];
    });
  }
  tally.end();
}

}  // namespace warpproof::device
