// One input file, read and lowered.
#pragma once

#include <memory>

#include "verifier/cuda/source.hpp"

namespace warpproof {

struct Subject {
  std::string file;
  std::shared_ptr<const Program> program;
  std::shared_ptr<cuda::Source> source{};  // null for a litmus test
  // The program with its invariants, if it states any. Only the prover reads them.
  std::shared_ptr<const Program> specified{};

  // The name's ending picks the front end. Throws InputError.
  static Subject read(SourceFile file, const cuda::SourceOptions& options = {});
  static Subject load(const std::string& path, const cuda::SourceOptions& options = {});
};

bool is_test_file(std::string_view path);

}  // namespace warpproof
