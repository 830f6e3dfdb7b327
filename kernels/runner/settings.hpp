// The settings of a litmus run: choosing them at random, as text, and as a launch.
#pragma once

#include <random>

#include "kernels/runner/litmus_kernel.hpp"

namespace warpproof::runner {

using device::Settings;
using Random = std::mt19937_64;

// Redraws each setting that the test uses with this probability, and at least one.
Settings varied(Settings settings, double probability, const LitmusKernel& kernel, Random& random);

// "blocks=16 delay=0,256": those that differ from the defaults.
std::string show_settings(const Settings& settings);
// Throws InputError.
Settings read_settings(std::string_view text);

constexpr uint64_t litmus_buffer_bytes = 672 << 20;

// How many warps a block has under the settings.
uint32_t block_warps(const Settings& settings, const LitmusKernel& kernel);

struct Capacity {
  uint32_t multiprocessors = 0;
  uint32_t resident_blocks = 0;  // of block_warps() warps
  uint64_t buffer = 0;           // the address of litmus_buffer_bytes bytes
};

// The launch nearest to the settings that suits the test and fits the GPU.
device::LitmusLaunch plan_launch(const Settings& settings, const LitmusKernel& kernel, const Capacity& capacity,
                                 size_t outcomes);

}  // namespace warpproof::runner
