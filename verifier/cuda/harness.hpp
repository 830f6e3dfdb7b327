// Writes the main() for a kernel that has none, from a launch described on the command line.
#pragma once

#include <string>
#include <vector>

#include "verifier/ptx/syntax.hpp"

namespace warpproof::cuda {

struct Harness {
  std::string kernel;  // may be left out if the file has one kernel
  std::string grid = "1", block = "1";
  unsigned shared_bytes = 0;
  // C declarations, such as "int n = 4" or "float x[4] = {1, 2}". With the prefix "numba ", an
  // array is passed as Numba's descriptor.
  std::vector<std::string> arguments;
  std::vector<std::string> postconditions;
};

// To follow the kernel's source.
std::string main_for_source(const Harness& harness, const ptx::Module& module, const std::string& file);

// A whole program that declares and launches a kernel of `module`. It calls the kernel
// `kernel_stand_in`, since a name such as "fmax" cannot be declared in C++.
struct PtxLauncher {
  std::string text, kernel;
};
constexpr std::string_view kernel_stand_in = "the_launched_kernel";
PtxLauncher main_for_ptx(const Harness& harness, const ptx::Module& module, const std::string& file);

}  // namespace warpproof::cuda
