// A .cu or .ptx file, and the programs that its builds give.
#pragma once

#include "verifier/cuda/harness.hpp"
#include "verifier/ir/program.hpp"
#include "verifier/ptx/example.hpp"

namespace warpproof::cuda {

struct SourceOptions {
  std::vector<std::string> compiler_flags;  // -D and -I
  Harness harness;
};

class Source {
 public:
  Source(SourceFile file, SourceOptions options);

  // With every access that the source makes.
  Program as_written() const;
  // With the kernels that a GPU runs, and fused multiply-adds wherever ptxas may make them.
  Program as_optimised();
  // As written, with concrete values in place of those that cannot be known.
  Program as_example(ptx::Example example) const;
  const ptx::Module& optimised_module();

 private:
  Program link(const ptx::Module& device, bool fuse, std::optional<ptx::Example> example = {}) const;
  void build_host_apart();

  SourceFile file_;
  SourceOptions options_;
  std::optional<SourceFile> ptx_file_;
  ptx::Module debug_;
  std::optional<ptx::Module> host_, optimised_;
};

}  // namespace warpproof::cuda
