// Runs a suite: tests are checked and compiled on the callers' threads while each GPU, on a thread
// of its own, shares its time among those that are ready.
#pragma once

#include <functional>

#include "kernels/runner/experiment.hpp"

namespace warpproof::runner {

struct RunOptions {
  std::vector<std::string> gpus;  // ordinals, or "all"; if empty, the first GPU if there is one
  double seconds = 0;             // of each GPU, for the suite; 0 for the default
  uint64_t seed = 0;
  std::optional<Settings> settings;
  std::string emit;  // a folder for the generated code
};

class Campaign {
 public:
  // They may be called from any thread.
  struct Hooks {
    std::function<std::optional<Hardware>(const Hardware& wanted)> earlier_runs;
    std::function<void(size_t test, const Result&)> progressed, ended;
  };

  // Throws InputError if a GPU that was asked for cannot be used.
  Campaign(RunOptions options, size_t tests, Hooks hooks);
  Campaign(const Campaign&) = delete;
  Campaign& operator=(const Campaign&) = delete;
  // Waits for the last test to end.
  ~Campaign();

  // Takes a test, its number for the hooks, and the checker's result for it. Can be called from
  // several threads at once.
  void add(size_t test, const Subject& subject, const CheckOptions& options, Result result,
           const std::string& fingerprint);

 private:
  class Station;

  void open_gpus();
  // Names the GPU, and takes over the counts of earlier runs on its kind.
  void resume(const Gpu& gpu, Hardware& hardware) const;

  RunOptions options_;
  size_t tests_;
  Hooks hooks_;
  std::string no_gpu_;  // why, if there is none
  std::vector<std::unique_ptr<Station>> stations_;
  std::atomic<size_t> added_ = 0;
};

// How much a test stands to gain from more runs: most if its condition is allowed but unseen, and
// 0 if everything that the model allows has been seen.
unsigned appetite(const Result& result);

}  // namespace warpproof::runner
