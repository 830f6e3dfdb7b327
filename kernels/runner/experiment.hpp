// One test, made ready for a kind of GPU.
#pragma once

#include "kernels/runner/gpu.hpp"
#include "kernels/runner/tuner.hpp"
#include "verifier/check/options.hpp"
#include "verifier/check/subject.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::runner {

class Experiment {
 public:
  Experiment() = default;
  Experiment(const Experiment&) = delete;
  Experiment& operator=(const Experiment&) = delete;
  virtual ~Experiment() = default;

  // Adds about `seconds` of runs. Throws GpuFault, or Undecided for what cannot be run.
  virtual void run(Gpu& gpu, double seconds, Hardware& hardware) = 0;
  // Whether a test much like this one has shown its condition.
  virtual bool has_precedent() const { return false; }
  // The generated code, each named by the ending that its file should have.
  virtual std::vector<SourceFile> code() const = 0;
};

struct Preparation {
  const Subject& subject;
  const CheckOptions& options;
  Result& result;  // the checker's
  unsigned architecture = 0;
  uint64_t seed = 0;
  // Machine code needs a driver of at least the compiler's major version.
  bool driver_is_older = false;
};

// These compile, and need no GPU. They throw Undecided, saying why, if the test cannot be run.
std::unique_ptr<Experiment> prepare_litmus(const Preparation& preparation, Experience& experience,
                                           const std::optional<Settings>& fixed);
std::unique_ptr<Experiment> prepare_program(const Preparation& preparation);

}  // namespace warpproof::runner
