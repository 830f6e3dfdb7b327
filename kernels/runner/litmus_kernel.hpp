// Writes a litmus test as CUDA, with each access and fence as inline PTX.
#pragma once

#include "kernels/device/litmus.h"
#include "verifier/ir/program.hpp"

namespace warpproof::runner {

struct LitmusKernel {
  std::string source;
  device::Seat extent{};            // how many clusters, ranks, warps and lanes the test needs
  std::vector<device::Seat> seats;  // of its threads
  uint32_t locations = 0, values = 0, word_bytes = 0;
  bool has_loops = false, has_barriers = false;
  // Tests that differ only in orders, scopes and fences have the same outline.
  std::string outline;
  std::vector<std::string> instructions;  // of each thread
};

// `terminates` is the checker's answer. Throws Undecided, saying why, if the test has no hardware form.
LitmusKernel write_litmus_kernel(const Program& program, bool terminates, unsigned architecture);

}  // namespace warpproof::runner
