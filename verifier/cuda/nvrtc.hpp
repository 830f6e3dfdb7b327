// Compiles a whole CUDA program, host code included, to PTX.
#pragma once

#include <string>
#include <vector>

#include "verifier/ir/program.hpp"

namespace warpproof::cuda {

enum class Build : uint8_t {
  Debug,      // keeps every access that the source makes
  Host,       // the same, with __CUDA_ARCH__ hidden from the user's code
  Optimised,  // what the GPU runs
};

// `options` are -D and -I arguments. Throws InputError with the compiler's messages.
std::string compile(const SourceFile& source, Build build, const std::vector<std::string>& options,
                    const std::vector<SourceFile>& user_headers = {});

enum class Product : uint8_t { Ptx, MachineCode };

// Compiles the GPU runner's own code, which can include the files of kernels/device.
// `architecture` is 90 for sm_90.
std::string compile_harness(const std::string& text, unsigned architecture, Product product);

// Whether a path in PTX line information belongs to the toolkit or to warpproof.
bool is_library_file(std::string_view path);

// NVRTC's version and location. Throws InputError, saying what to install, if it is missing.
std::string describe_nvrtc();

}  // namespace warpproof::cuda
