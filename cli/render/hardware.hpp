// The cross-report: what the model allows beside what the GPU showed.
#pragma once

#include "cli/render/palette.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

std::string render_hardware(const Result& result, const Palette& palette);

// The same in a few words, for a suite's line about the test.
std::string hardware_remark(const Result& result);

// Totals over a suite.
class Coverage {
 public:
  void add(const Result& result);
  std::string render(const Palette& palette) const;

 private:
  struct Share {
    uint64_t seen = 0, of = 0;
  };
  Share tests_, outcomes_, hits_;
  uint64_t runs_ = 0, contradictions_ = 0, faults_ = 0;
  double seconds_ = 0;
  bool asked_ = false;  // whether any test was meant for a GPU
};

// For results from several kinds of GPU, the outcomes that only some of them showed; else "".
std::string compare_devices(const std::vector<Result>& results);

// 1234567 as "1,234,567".
std::string with_commas(uint64_t count);

}  // namespace warpproof::cli
