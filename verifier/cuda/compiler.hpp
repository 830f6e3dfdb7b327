// Finds NVRTC and calls it. No call of it can be stopped, so the tool makes them in worker processes.
#pragma once

#include "verifier/cuda/inputs.hpp"
#include "verifier/cuda/nvrtc.hpp"

namespace warpproof::cuda {

struct Compiler {
  std::string path;
  int major = 0, minor = 0;
};

// Throws InputError, saying what to install, if there is none.
Compiler find_nvrtc();

// Throws InputError with the compiler's messages, and Undecided if it crashes or is stopped. Only
// the user's code is held to the limits.
std::string call_nvrtc(const Compilation& compilation, Product product, bool is_users);

// From now on NVRTC runs in workers. A compilation may take `seconds`, and all that are under way
// share `memory_bytes` with this process.
void compile_in_workers(double seconds, uint64_t memory_bytes);

// The hidden subcommand that runs serve_compilations().
constexpr const char* worker_command = "nvrtc-worker";
void serve_compilations();

}  // namespace warpproof::cuda
