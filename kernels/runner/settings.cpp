#include "kernels/runner/settings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "verifier/support/errors.hpp"
#include "verifier/support/scanner.hpp"

namespace warpproof::runner {

namespace {

constexpr uint64_t scratch_bytes = uint64_t(device::max_stress_lines) * device::line_bytes;
constexpr uint64_t counter_bytes = 4096, max_tally_bytes = 16 << 20;
constexpr uint64_t instance_bytes = litmus_buffer_bytes - scratch_bytes - counter_bytes - max_tally_bytes;

struct Knob {
  std::string_view name;
  std::span<uint32_t> values;
  std::initializer_list<uint32_t> choices;  // a repeated one is likelier
};

template <class Visit>
void for_each_knob(Settings& settings, size_t roles, size_t locations, Visit visit) {
  const auto one = [](uint32_t& value) { return std::span(&value, 1); };
  const auto some = [](uint32_t* values, size_t count) {
    return std::span(values, std::min<size_t>(count, device::tuned));
  };
  const Knob knobs[] = {
      {"blocks", one(settings.blocks), {1, 2, 4, 8, 8, 16, 16, 32, 64}},
      {"warps", one(settings.warps), {1, 4, 8, 16, 32}},
      {"rounds", one(settings.rounds), {1, 2, 4, 8, 16, 32}},
      {"distance", one(settings.distance), {0, 1, 2, 5, 11, 16, 22, 33, 47}},
      {"together", one(settings.together), {0, 1}},
      {"dedicated", one(settings.dedicated), {0, 1}},
      {"order", one(settings.order), {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                      12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23}},
      {"sync", one(settings.sync), {0, 1, 2}},
      {"stride", one(settings.stride), {1, 1, 2, 3, 8, 32}},
      {"interleave", one(settings.interleave), {0, 0, 1}},
      {"jitter", one(settings.jitter), {0, 1, 1}},
      {"stressors", one(settings.stressors), {0, 0, 1, 4, 8, 16}},
      {"stress", one(settings.stress), {0, 0, 1, 2}},
      {"lines",
       one(settings.lines),
       {1, 2, 4, 16, 64, 4096, 1 << 18, device::max_stress_lines, device::max_stress_lines}},
      {"spread", one(settings.spread), {0, 1}},
      {"scatter", some(settings.scatter, locations), {0, 0, 0, 7, 10, 18}},
      {"warm", some(settings.warm, roles), {0, 0, 1, 2, 4, 255, 255}},
      {"delay", some(settings.delay, roles), {0, 0, 0, 0, 64, 128, 256, 512, 768, 1024, 1536, 2048, 4096, 8192}},
      {"noise", some(settings.noise, roles), {0, 0, 0, 0, 1, 4, 16, 64}},
  };
  for (const Knob& knob : knobs) visit(knob);
}

uint32_t round_up(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit * unit; }

void size_grid(device::LitmusLaunch& launch, const LitmusKernel& kernel, const Capacity& capacity) {
  Settings& settings = launch.settings;
  const uint32_t team = launch.test.cluster * launch.test.rank, warps = block_warps(settings, kernel);
  const auto eighths = [&](uint32_t count) { return count * capacity.multiprocessors / 8; };
  const uint32_t stressors = std::min(eighths(settings.stressors), capacity.resident_blocks / 2);
  settings.stressors = stressors / launch.test.rank * launch.test.rank;
  // Scattering at most doubles the memory of a round.
  const uint64_t thread_bytes =
      uint64_t(kernel.word_bytes) * (2 * kernel.locations * settings.stride + kernel.values + 1);
  const uint32_t affordable = instance_bytes / (thread_bytes * warps * device::warp_size);
  const uint32_t blocks = std::min({eighths(settings.blocks), capacity.resident_blocks - stressors, affordable});
  const uint32_t teams = std::max(1U, blocks / team);
  launch.grid = {teams * launch.test.cluster, launch.test.rank, warps, device::warp_size};
  launch.instances = (settings.dedicated ? teams * launch.test.rank : launch.blocks()) * warps * device::warp_size;
}

}  // namespace

Settings varied(Settings settings, double probability, const LitmusKernel& kernel, Random& random) {
  std::bernoulli_distribution redraws(probability);
  for (bool changed = false; !changed;)
    for_each_knob(settings, kernel.seats.size(), kernel.locations, [&](const Knob& knob) {
      for (uint32_t& value : knob.values) {
        const uint32_t drawn = redraws(random) ? knob.choices.begin()[random() % knob.choices.size()] : value;
        changed |= std::exchange(value, drawn) != drawn;
      }
    });
  return settings;
}

std::string show_settings(const Settings& settings) {
  Settings shown = settings, defaults;
  std::vector<std::span<uint32_t>> usual;
  for_each_knob(defaults, device::tuned, device::tuned, [&](const Knob& knob) { usual.push_back(knob.values); });
  std::vector<std::string> words;
  auto next = usual.begin();
  for_each_knob(shown, device::tuned, device::tuned, [&](Knob knob) {
    if (std::ranges::equal(knob.values, *next++) && knob.name != "blocks") return;
    while (knob.values.size() > 1 && knob.values.back() == 0) knob.values = knob.values.first(knob.values.size() - 1);
    words.push_back(fmt::format("{}={}", knob.name, fmt::join(knob.values, ",")));
  });
  return fmt::format("{}", fmt::join(words, " "));
}

Settings read_settings(std::string_view text) {
  Settings settings;
  for (Scanner in(text, "--settings", {""}); !in.at_end();) {
    const std::string_view name = in.word("the name of a setting");
    in.expect("=");
    bool known = false;
    for_each_knob(settings, device::tuned, device::tuned, [&](const Knob& knob) {
      if (knob.name != name) return;
      known = true;
      const auto [least, most] = std::ranges::minmax(knob.choices);
      for (size_t i = 0; i < knob.values.size() && (i == 0 || in.accept(",")); ++i) {
        const uint64_t value = in.integer();
        if (value < least || value > most) in.fail(fmt::format("{} goes from {} to {}", name, least, most));
        knob.values[i] = value;
      }
    });
    if (!known) in.fail(fmt::format("there is no setting {}; docs/hardware.md lists them", name));
  }
  return settings;
}

uint32_t block_warps(const Settings& settings, const LitmusKernel& kernel) {
  const uint32_t team = kernel.extent.warp;
  return kernel.has_barriers ? team : std::max(1U, settings.warps / team) * team;
}

device::LitmusLaunch plan_launch(const Settings& wanted, const LitmusKernel& kernel, const Capacity& capacity,
                                 size_t outcomes) {
  device::LitmusLaunch launch{.settings = wanted, .test = kernel.extent, .locations = kernel.locations};
  Settings& settings = launch.settings;
  settings.together |= kernel.has_loops || kernel.has_barriers;
  settings.lines = std::bit_floor(settings.lines);
  size_grid(launch, kernel, capacity);
  for (uint32_t& bits : settings.scatter) bits = std::min<uint32_t>(bits, std::bit_width(launch.instances) - 1);
  launch.pitch = round_up(launch.instances, 1U << std::ranges::max(settings.scatter));

  const uint64_t memory_bytes = uint64_t(launch.round_words()) * kernel.word_bytes;
  const uint64_t register_bytes = uint64_t(kernel.values + 1) * launch.instances * kernel.word_bytes;
  const uint64_t affordable = instance_bytes / (memory_bytes + register_bytes);
  if (affordable == 0) throw Undecided("the test observes too many values for a GPU run");
  // Stress makes a round slow, and a trial should stay short.
  const uint32_t noise =
      std::reduce(settings.noise, settings.noise + std::min<size_t>(kernel.seats.size(), device::tuned));
  const uint32_t bearable = kernel.has_loops ? 1 : std::max(1U, (settings.spread ? 64 : 256) / std::max(1U, noise));
  settings.rounds = std::min<uint64_t>({settings.rounds, bearable, affordable});

  std::iota(launch.order, launch.order + launch.test.warp, 0);
  for (uint32_t i = 0, digits = settings.order; i < launch.test.warp; digits /= launch.test.warp - i, ++i)
    std::swap(launch.order[i], launch.order[i + digits % (launch.test.warp - i)]);

  launch.scratch = capacity.buffer;
  launch.counters = launch.scratch + scratch_bytes;
  launch.tally = {launch.counters + counter_bytes,
                  std::bit_ceil(uint32_t(std::clamp<size_t>(4 * outcomes, 64, 1 << 14))), kernel.values + 1};
  while (launch.tally.bytes() > max_tally_bytes) launch.tally.capacity /= 2;
  launch.memory = launch.tally.address + max_tally_bytes;
  launch.registers = launch.memory + memory_bytes * settings.rounds;
  return launch;
}

}  // namespace warpproof::runner
