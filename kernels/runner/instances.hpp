// Runs many instances of one launch of a program, each on its own copy of memory.
#pragma once

#include "kernels/device/program.h"
#include "kernels/runner/gpu.hpp"
#include "verifier/explore/host_run.hpp"

namespace warpproof::runner {

// The memory that a kernel can reach, as main() left it.
struct Image {
  std::vector<device::Placed> objects;  // the extras, and then main()'s
  uint32_t extras = 0;
  std::string bytes;            // the objects that a kernel can write, and then the others
  uint64_t writable_bytes = 0;  // what each instance gets a copy of

  // Throws Undecided past the limits on objects and their size.
  static Image of(const explore::HostRun& host, const std::vector<Variable>& extras);
  void write_back(std::string_view final_bytes, explore::HostRun& host) const;
};

struct Batch {
  const Image& image;
  const explore::HostRun::Launch& launch;
  const std::string& kernel;  // its name
  bool has_claims = false;
  std::span<const device::Cue> script{};
  uint64_t seed = 0;
  double patience = 0;  // seconds that an instance may spend in loops

  // The most instances that one launch should hold.
  uint32_t capacity() const;
};

// Valid until the GPU is given other work.
class Instances {
 public:
  // `module` holds the rewritten kernel.
  Instances(Gpu& gpu, const std::string& module, const std::string& bookkeeping, const Batch& batch, uint32_t count);

  // Each count's example is the number of an instance. The keys of `stops` end in a device::Stop.
  std::vector<Gpu::Count> endings, stops;

  std::string final_bytes(uint64_t instance) const;
  device::Record record(uint64_t instance) const;

 private:
  Gpu& gpu_;
  uint64_t images_ = 0, records_ = 0, image_bytes_ = 0;
};

// The accesses that the threads of a program's launch make in a counterexample. Launches count from 1.
std::vector<device::Cue> write_script(const Program& program, const Witness& witness, const LaunchShape& shape,
                                      unsigned launch_number);

}  // namespace warpproof::runner
