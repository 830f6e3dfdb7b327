// Tries each thing that a GPU run needs, and says what is missing.
#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/commands/commands.hpp"
#include "cli/render/palette.hpp"
#include "kernels/runner/gpu.hpp"
#include "verifier/cuda/nvrtc.hpp"

namespace warpproof::cli {

namespace {

constexpr const char* probe = R"(extern "C" __global__ void probe(unsigned* word) { *word = 1; })";

// Prints what `examine` returns, or what it throws and the remedy.
bool examined(const std::string& part, const std::function<std::string()>& examine, std::string_view remedy = {}) {
  const Palette palette = Palette::for_output();
  try {
    const std::string found = examine();
    fmt::print("{}  {}: {}\n", palette(Palette::Green, "ok     "), part, printable(found));
    return true;
  } catch (const std::runtime_error& error) {
    fmt::print("{}  {}: {}\n", palette(Palette::Red, "missing"), part, printable(error.what()));
    if (!remedy.empty()) fmt::print("         help: {}\n", remedy);
    return false;
  }
}

std::string run_probe(int ordinal) {
  runner::Gpu gpu(ordinal);
  gpu.use(cuda::compile_harness(probe, gpu.facts().architecture, cuda::Product::Ptx));
  const uint64_t word = gpu.reserve(sizeof(uint32_t));
  gpu.clear(word, sizeof(uint32_t));
  gpu.launch("probe", {}, bytes_of(word));
  if (gpu.read(word, 1) != "\1") throw runner::GpuFault(gpu.description() + " did not run a kernel");
  return fmt::format("{} with {} multiprocessors ran a kernel", gpu.description(), gpu.facts().multiprocessors);
}

int diagnose() {
  const bool compiles = examined("compiler", cuda::describe_nvrtc);
  int devices = 0;
  const auto count_devices = [&] {
    const runner::Gpu gpu(0);
    devices = gpu.facts().devices;
    return fmt::format("for {}, with {} GPU{}", gpu.driver(), devices, devices == 1 ? "" : "s");
  };
  bool runs =
      examined("driver", count_devices,
               "install NVIDIA's driver and see that nvidia-smi lists a GPU; start a container with --gpus all, "
               "and look at CUDA_VISIBLE_DEVICES");
  for (int ordinal = 0; compiles && ordinal < devices; ++ordinal)
    runs &= examined(
        fmt::format("GPU {}", ordinal), [&] { return run_probe(ordinal); },
        "if NVRTC is too new for the driver, or does not know the GPU, set WARPPROOF_NVRTC to another libnvrtc.so");
  fmt::print("\n{}\n", !compiles ? "Litmus tests can be checked. CUDA programs and GPU runs need NVRTC."
                       : runs    ? "Everything can be checked and run."
                                 : "Everything can be checked, but GPU runs lack what is marked above.");
  return compiles && runs ? 0 : 2;
}

}  // namespace

void add_doctor(CLI::App& app, Arguments& arguments) {
  app.add_subcommand("doctor", "Say what is missing for GPU runs")->callback([&arguments] {
    arguments.status = diagnose();
  });
}

}  // namespace warpproof::cli
