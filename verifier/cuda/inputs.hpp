// Everything that one call of NVRTC can read, as a fingerprint.
#pragma once

#include <optional>

#include "verifier/ir/program.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof::cuda {

struct Compilation {
  SourceFile source;
  std::vector<SourceFile> headers;  // given in memory; they hide files of the same name
  std::vector<std::string> flags;
};

// Changes whenever the source, a flag or a header that might be included does, or when a new file
// could hide such a header. Empty if that cannot be told: the user's code computes a header's name,
// or reads the clock. `toolkit` is the folder of the CUDA Toolkit's headers.
std::optional<Fingerprint> fingerprint_inputs(const Compilation& compilation, const std::string& toolkit);

}  // namespace warpproof::cuda
