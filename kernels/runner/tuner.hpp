// Searches for the settings under which a litmus test shows its rarest outcomes most often.
#pragma once

#include <map>

#include "kernels/runner/settings.hpp"

namespace warpproof::runner {

// The best settings of each test that has shown its condition, for similar tests to start from.
class Experience {
 public:
  // Settings of a test like this one, if there is any. Tests that were hard to provoke are preferred.
  std::optional<Settings> suggest(const LitmusKernel& kernel, Random& random) const;
  bool knows_outline(const LitmusKernel& kernel) const { return successes_.contains(kernel.outline); }
  void record(const LitmusKernel& kernel, const Settings& settings, double hits_per_second);

 private:
  struct Success {
    Settings settings;
    double hits_per_second = 0;
  };
  // By outline, and then by instructions.
  std::map<std::string, std::map<std::vector<std::string>, Success>> successes_;
};

class Tuner {
 public:
  struct Trial {
    Settings settings;
    double seconds = 0;
    std::vector<uint64_t> counts{};  // by the caller's number for each outcome
    uint64_t hits = 0;
  };

  Tuner(const LitmusKernel& kernel, Experience& experience, uint64_t seed)
      : kernel_(kernel), experience_(experience), random_(seed) {}

  // Settings to try, and for how long.
  Trial propose();
  void learn(const Trial& trial);
  bool has_precedent() const { return experience_.knows_outline(kernel_); }
  const Trial* best() const { return leaders_.empty() ? nullptr : &leaders_.front(); }

 private:
  const LitmusKernel& kernel_;
  Experience& experience_;
  Random random_;
  std::vector<Trial> leaders_;  // best first
  std::vector<uint64_t> totals_;
  uint64_t trials_ = 0;
};

}  // namespace warpproof::runner
