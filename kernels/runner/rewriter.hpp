// Rewrites a kernel's optimised PTX so that many instances of it can run in one launch. Only global
// addresses, block indices and failures change, and every loop gets a budget.
#pragma once

#include "verifier/ir/program.hpp"
#include "verifier/ptx/syntax.hpp"

namespace warpproof::runner {

// The optimised build's variables, at the addresses that they have in the build that main() runs in.
struct Symbols {
  std::map<std::string, uint64_t, std::less<>> addresses;
  std::vector<Variable> extras;  // the optimised build's own constants; see device::Setup

  Symbols(const Program& written, const Program& optimised);
};

struct Rewriting {
  const ptx::Module& module;
  const Symbols& symbols;
  unsigned architecture = 0;
  bool gated = false;       // whether threads can be held back before each access
  bool is_own_ptx = false;  // whether the user wrote the module, so that its lines are the source's
};

// A whole module, with kernels/device/program.cuh. Throws Undecided for what cannot be contained.
std::string rewrite_kernel(const ptx::Function& kernel, const Rewriting& rewriting);

// The kernels that run before and after a rewritten one. The driver takes as long to assemble them
// as it does a small kernel, so all programs share them.
std::string bookkeeping_module(unsigned architecture);

}  // namespace warpproof::runner
