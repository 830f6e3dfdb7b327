// Sends results to the outputs that were asked for, and keeps the totals.
#pragma once

#include <array>

#include "cli/arguments.hpp"
#include "cli/render/documents.hpp"
#include "cli/render/hardware.hpp"

namespace warpproof::cli {

class Reporter {
 public:
  Reporter(const Arguments& arguments, size_t expected);

  // Can be called from several threads at once.
  void add(const Result& result);
  // Returns the gravest exit status.
  int finish();

 private:
  struct Output {
    std::unique_ptr<Document> document;
    bool printed;
    std::string file;
  };

  std::string render_now(const Result& result) const;
  bool prints_whole_reports() const;
  void show_progress();
  void clear_progress() const;

  const Arguments& arguments_;
  size_t expected_;
  Palette palette_;
  bool shows_progress_;
  std::vector<Output> outputs_;
  std::mutex mutex_;  // for all that follows
  size_t done_ = 0;
  std::array<size_t, 4> by_verdict_{};
  Coverage coverage_;
  int status_ = 0;
  Deadline clock_{0};
  double progress_shown_at_ = 0;
};

// Prints at once. A failure shows when the command ends.
void print(std::string_view text);

}  // namespace warpproof::cli
