// One GPU, driven through a worker process. No driver call can stop a kernel or clear a sticky
// error, so after either the worker ends and the next request starts a new one.
#pragma once

#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "kernels/device/tally.h"
#include "kernels/runner/protocol.hpp"
#include "verifier/ir/program.hpp"
#include "verifier/support/worker.hpp"

namespace warpproof::runner {

// The GPU's modules and memory are gone.
struct GpuFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Geometry {
  Dim3 grid{}, block{}, cluster{};
  uint32_t shared_bytes = 0;
};

class Gpu {
 public:
  struct Count {
    uint64_t key = 0, runs = 0;
    std::vector<uint64_t> example;  // empty for the runs that did not fit in the table
  };

  // Throws GpuFault, saying what is missing.
  explicit Gpu(int ordinal);

  const DeviceFacts& facts() const { return facts_; }
  std::string description() const;
  std::string driver() const;  // as "CUDA 12.4"

  // Makes a cubin or PTX text the module in which names are looked up.
  void use(const std::string& image);
  uint64_t variable(std::string_view name) { return ask<uint64_t>({Command::Find}, name); }
  unsigned resident_blocks(std::string_view kernel, unsigned threads);
  // The address of this GPU's one buffer, grown to at least `bytes`. Growing loses its contents.
  uint64_t reserve(uint64_t bytes);

  // These are queued until something is read.
  void write(uint64_t address, std::string_view bytes) {
    if (!bytes.empty()) queue({Command::Write, address}, bytes);
  }
  void clear(uint64_t address, uint64_t bytes) { queue({Command::Clear, address, bytes}); }
  void launch(std::string_view kernel, const Geometry& geometry, std::string_view parameters = {});

  std::string read(uint64_t address, uint64_t bytes) { return exchange({Command::Read, address, bytes}); }
  void wait() { read(0, 0); }
  std::vector<Count> read(const device::Tally& tally);

 private:
  int stop();
  void queue(Request request, std::string_view payload = {});
  std::string exchange(Request request, std::string_view payload = {});
  template <class Plain>
  Plain ask(Request request, std::string_view payload = {}) {
    Plain value{};
    exchange(request, payload).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  int ordinal_;
  std::optional<WorkerProcess> worker_;
  DeviceFacts facts_{};
  std::string queued_;
  std::map<uint64_t, uint64_t> modules_;  // by the image's hash
  uint64_t buffer_ = 0, buffer_bytes_ = 0;
};

// The hidden subcommand that runs serve_gpu().
constexpr const char* worker_command = "gpu-worker";

// The worker's side: answers the requests that arrive on standard input.
void serve_gpu(int ordinal);

}  // namespace warpproof::runner
