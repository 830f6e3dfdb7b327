// Sends results to the outputs that were asked for, and keeps the totals.
#pragma once

#include <array>
#include <map>

#include "cli/arguments.hpp"
#include "cli/render/hardware.hpp"
#include "cli/render/junit.hpp"
#include "cli/render/text.hpp"

namespace warpproof::cli {

class Reporter {
 public:
  Reporter(const Arguments& arguments, size_t expected);

  void add(const Result& result);
  // Returns the gravest exit status.
  int finish();

 private:
  void print_now(const Result& result) const;
  void show_progress();
  void clear_progress() const;

  const Arguments& arguments_;
  size_t expected_, done_ = 0;
  std::array<size_t, 4> by_verdict_{};
  // For the outputs that are written at the end. Results are large, so only the page keeps them.
  std::vector<Result> kept_;
  std::multimap<std::string, std::string> sarif_;  // by file, as junit_ is
  std::multimap<std::string, JunitCase> junit_;
  Coverage coverage_;
  int status_ = 0;
  Palette palette_;
  bool shows_progress_;
  Deadline clock_{0};
  double progress_shown_at_ = 0;
};

}  // namespace warpproof::cli
