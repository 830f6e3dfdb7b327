// The parts of the GPU runner that need no GPU.
#include <bit>
#include <cmath>
#include <set>

#include "kernels/device/sample.h"
#include "kernels/runner/instances.hpp"
#include "kernels/runner/tuner.hpp"
#include "tests/catch.hpp"
#include "verifier/litmus/reader.hpp"

namespace warpproof::runner {

namespace {

using device::LitmusLaunch;
using device::Seat;

constexpr Capacity small_gpu{.multiprocessors = 3, .resident_blocks = 12};

// Each thread has this one instruction.
Program test_with(const std::vector<std::string>& places, const std::string& instruction = "st.relaxed.gpu x, 1") {
  std::string headings, row;
  for (size_t i = 0; i < places.size(); ++i) {
    headings += (i ? " | P" : "P") + std::to_string(i) + "@" + places[i];
    row += (i ? " | " : "") + instruction;
  }
  return litmus::read({"t.litmus", "PTX t\n{ x=0; y=0; z=0; }\n" + headings + ";\n" + row + ";\nexists (x == 1)"});
}

struct Player {
  Seat place;
  uint32_t step = 0;
};

// For each instance, who plays each role and when.
std::vector<std::map<size_t, Player>> cast_of(const LitmusLaunch& launch, const LitmusKernel& kernel) {
  std::vector<std::map<size_t, Player>> cast(launch.instances);
  bool twice = false;
  for (uint32_t thread = 0; thread < launch.blocks() * launch.grid.warp * 32; ++thread) {
    const uint32_t block = thread / 32 / launch.grid.warp;
    const Seat here{block / launch.grid.rank, block % launch.grid.rank, thread / 32 % launch.grid.warp, thread % 32};
    for (uint32_t step = 0; step < launch.test.warp * launch.test.lane; ++step) {
      const Seat now = seat_at(launch, launch.test, here, step);
      for (size_t role = 0; role < kernel.seats.size(); ++role) {
        const Seat seat = kernel.seats[role];
        const uint32_t instance = launch.instance(here, seat);
        if (seat.warp == now.warp && seat.lane == now.lane && instance != LitmusLaunch::nobody)
          twice |= !cast.at(instance).emplace(role, Player{here, step}).second;
      }
    }
  }
  REQUIRE_FALSE(twice);
  return cast;
}

bool placed_alike(const Placement& a, const Placement& b, Seat x, Seat y) {
  const bool cluster = x.cluster == y.cluster, block = cluster && x.rank == y.rank, warp = block && x.warp == y.warp;
  return cluster == (a.cluster == b.cluster) && block == (a.block == b.block) && warp == (a.warp == b.warp) &&
         !(warp && x.lane == y.lane);
}

}  // namespace

TEST_CASE("under any settings, each instance has its test's placement and memory of its own") {
  const std::vector<std::vector<std::string>> placements{
      {"cta 0", "cta 1"},
      {"cta 0", "cta 1", "cta 0", "cta 2"},
      {"cta 0,warp 0", "cta 0,warp 0", "cta 0,warp 0", "cta 0", "cta 1"},
      {"cta 0,cluster 0", "cta 1,cluster 0", "cta 2,cluster 1", "cta 3,cluster 0", "cta 1,cluster 0"}};
  Random random(1);
  for (unsigned trial = 0; trial < 60; ++trial) {
    const Program program = test_with(placements[trial % placements.size()]);
    const std::vector<Placement>& threads = program.litmus.value().threads;
    const LitmusKernel kernel = write_litmus_kernel(program, true, 90);
    const Settings settings = varied({}, 0.8, kernel, random);
    INFO(show_settings(settings));
    const LitmusLaunch launch = plan_launch(settings, kernel, small_gpu, 4);
    bool placed = true;
    for (const auto& players : cast_of(launch, kernel)) {
      placed &= players.size() == threads.size();
      for (const auto& [a, first] : players)
        for (const auto& [b, second] : players)
          placed &= a == b || (placed_alike(threads[a], threads[b], first.place, second.place) &&
                               (!settings.together || first.step == second.step));
    }
    CHECK(placed);
    std::vector<bool> used(launch.round_words());
    for (uint32_t instance = 0; instance < launch.instances; ++instance)
      for (uint32_t location = 0; location < kernel.locations; ++location)
        used.at(launch.word(instance, location)) = true;
    CHECK(std::count(used.begin(), used.end(), true) == long(launch.instances) * kernel.locations);
  }
}

TEST_CASE("settings survive being shown, and fit the buffer of a large GPU") {
  const LitmusKernel kernel = write_litmus_kernel(test_with({"cta 0", "cta 1"}, "mul r0, r0, 3"), true, 90);
  Random random(2);
  for (unsigned trial = 0; trial < 500; ++trial) {
    const Settings settings = varied({}, 0.7, kernel, random), reread = read_settings(show_settings(settings));
    CHECK(bytes_of(reread) == bytes_of(settings));
    const LitmusLaunch launch = plan_launch(settings, kernel, {160, 1280}, 4);
    const uint64_t registers = uint64_t(kernel.values + 1) * launch.instances * launch.settings.rounds;
    CHECK(launch.registers + registers * kernel.word_bytes <= litmus_buffer_bytes);
  }
}

TEST_CASE("locations are narrow only if no value can outgrow them") {
  const auto word_bytes = [](const std::string& instruction) {
    return write_litmus_kernel(test_with({"cta 0"}, instruction), true, 90).word_bytes;
  };
  CHECK(word_bytes("atom.relaxed.gpu.add r0, x, -1") == 4);
  CHECK(word_bytes("st.weak x, 4294967296") == 8);
  CHECK(word_bytes("again: atom.relaxed.gpu.add r0, x, r0; bne r0, 0, again") == 8);
}

TEST_CASE("the tuner climbs to settings that random search would rarely try, and passes them on") {
  const LitmusKernel kernel = write_litmus_kernel(test_with({"cta 0", "cta 1"}), true, 90);
  const auto hits = [](const Settings& at) {
    return 1U << 3 * ((at.sync == 2) + (at.stride == 8) + (at.warm[1] == 255) + (at.scatter[0] == 7) + (at.warps == 4));
  };
  Experience experience;
  const auto best_after = [&](unsigned trials, uint64_t seed) {
    Tuner tuner(kernel, experience, seed);
    for (unsigned i = 0; i < trials; ++i) {
      Tuner::Trial trial = tuner.propose();
      trial.seconds = 1;
      trial.counts = {trial.hits = hits(trial.settings)};
      tuner.learn(trial);
    }
    return hits(tuner.best()->settings);
  };
  CHECK(best_after(2000, 1) == 1 << 15);
  CHECK(best_after(200, 2) == 1 << 15);
}

TEST_CASE("sampled inputs include the edge values") {
  std::set<uint64_t> floats, doubles, integers;
  for (uint64_t draw = 0; draw < 4000; ++draw) {
    floats.insert(device::sample(draw / 4, draw % 4, 32, true));
    doubles.insert(device::sample(draw / 4, draw % 4, 64, true));
    integers.insert(device::sample(draw / 4, draw % 4, 32, false));
  }
  for (const float edge : {0.0F, -0.0F, 1.0F, -1.0F, 0x1p24F, 0x1p-149F, 0x1.fffffep127F, INFINITY, -INFINITY, NAN})
    CHECK(floats.contains(std::bit_cast<uint32_t>(edge)));
  for (const double edge : {-0.0, 1.0, 0x1p53, double(INFINITY), double(NAN)})
    CHECK(doubles.contains(std::bit_cast<uint64_t>(edge)));
  for (const int32_t edge : {0, 1, -1, INT32_MAX, INT32_MIN}) CHECK(integers.contains(uint32_t(edge)));
  CHECK(*integers.rbegin() <= UINT32_MAX);
}

TEST_CASE("a script holds one launch's accesses, in the counterexample's order") {
  const Program program{.sites = {{}, {0, 7}, {0, 9}}};
  const LaunchShape shape{.grid = {12}, .block = {2, 2}};
  const Witness witness{
      .threads = {"host", shape.thread_name(45), shape.thread_name(5), "launch 2 " + shape.thread_name(3)},
      .steps = {{0, 1, "write x = 0"},
                {1, 1, "read x = 0"},
                {2, 1, "barrier"},
                {2, 2, "atomic x: 0 -> 1"},
                {3, 2, "write x = 2"}}};
  using Cues = std::vector<std::array<uint32_t, 3>>;
  const auto cues = [&](unsigned launch) {
    Cues all;
    for (const device::Cue& cue : write_script(program, witness, shape, launch))
      all.push_back({cue.thread, cue.line, cue.touch});
    return all;
  };
  CHECK(cues(1) == Cues{{45, 7, 0}, {5, 9, 2}});
  CHECK(cues(2) == Cues{{3, 9, 1}});
}

}  // namespace warpproof::runner
