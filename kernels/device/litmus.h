// How the instances of a litmus test are laid over a grid and over memory.
//
// Every GPU thread plays every role (a thread of the test), each for a different instance. The
// instance is the thread's own position shifted back by the role's seat, so the roles of one
// instance share a warp, block or cluster exactly when the test says that they do.
#pragma once

#include "kernels/device/tally.h"

namespace warpproof::device {

// A position, or a count of positions. A test's warps are numbered across its blocks.
struct Seat {
  u32 cluster, rank, warp, lane;
};

constexpr u32 warp_size = 32, max_warps = 32;
// Roles and locations past this many share their settings with earlier ones.
constexpr u32 tuned = 8;
constexpr u32 litmus_loop_budget = 2048;
constexpr u32 max_stress_lines = 1 << 21, line_bytes = 128;

// What the tuner searches. docs/hardware.md explains each.
struct Settings {
  u32 blocks = 16, warps = 16, rounds = 8, distance = 0;
  u32 together = 0, dedicated = 0, order = 0, sync = 0;
  u32 stride = 1, interleave = 0, jitter = 0;
  u32 stressors = 0, stress = 0, lines = 16, spread = 0;
  u32 scatter[tuned]{}, warm[tuned]{}, delay[tuned]{}, noise[tuned]{};
};

struct LitmusLaunch {
  static constexpr u32 nobody = ~0U;

  Settings settings;
  Seat test, grid;
  u32 locations;
  u32 instances;  // in a round
  u32 pitch;      // `instances`, rounded up so that scattering stays inside
  u32 salt;
  unsigned char order[max_warps];
  u64 memory, registers, scratch, counters;
  Tally tally;

  constexpr u32 blocks() const { return grid.cluster * grid.rank; }
  constexpr u32 round_words() const { return pitch * locations * settings.stride; }

  // The instance for which the thread at `here` plays the role with `seat`.
  constexpr u32 instance(Seat here, Seat seat) const {
    const auto back = [](u32 from, u32 by, u32 size) { return from >= by ? from - by : from + size - by; };
    const u32 shift = seat.cluster * (1 + settings.distance * test.cluster) % grid.cluster;
    u32 cluster = back(here.cluster, shift, grid.cluster);
    if (settings.dedicated) {
      if (cluster % test.cluster) return nobody;
      cluster /= test.cluster;
    }
    const u32 block = cluster * grid.rank + back(here.rank, seat.rank, grid.rank);
    return (block * grid.warp + back(here.warp, seat.warp, grid.warp)) * warp_size +
           back(here.lane, seat.lane, warp_size);
  }

  // Where an instance keeps a location, in words from the start of its round.
  constexpr u32 word(u32 instance, u32 location) const {
    const u32 mask = (1U << settings.scatter[location % tuned]) - 1;
    const u32 moved = (instance & ~mask) | (instance * (1031 + 66 * location) & mask);
    return (settings.interleave ? moved * locations + location : location * pitch + moved) * settings.stride;
  }
};

// The warp and lane of the test that a thread plays at a step. `together` gives all the roles of
// an instance one step, which roles that wait for each other need.
constexpr Seat seat_at(const LitmusLaunch& launch, Seat test, Seat here, u32 step) {
  const u32 warp = step / test.lane, lane = step % test.lane;
  if (!launch.settings.together) return {0, 0, launch.order[warp], lane};
  return {0, 0, (here.warp + test.warp - warp) % test.warp, (here.lane + test.lane - lane) % test.lane};
}

}  // namespace warpproof::device
