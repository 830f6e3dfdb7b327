#include "cli/reporter.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/render/herd.hpp"
#include "cli/render/html.hpp"
#include "cli/render/json.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

Reporter::Reporter(const Arguments& arguments, size_t expected)
    : arguments_(arguments),
      expected_(expected),
      palette_(Palette::for_output()),
      shows_progress_(expected > 1 && isatty(STDERR_FILENO)) {}

void Reporter::add(const Result& result) {
  ++done_;
  ++by_verdict_[unsigned(result.verdict)];
  status_ = gravest(status_, result.exit_status());
  coverage_.add(result);
  if (!arguments_.html.empty()) kept_.push_back(result);
  clear_progress();
  if (arguments_.format == OutputFormat::Json) print(render_json(result) + "\n");
  else if (arguments_.format == OutputFormat::Herd) print(render_herd(result));
  else if (expected_ == 1 || arguments_.verbose) print(render_text(result, palette_) + (done_ < expected_ ? "\n" : ""));
  else print(render_line(result, palette_));
  show_progress();
}

void Reporter::clear_progress() const {
  if (shows_progress_ && isatty(STDOUT_FILENO)) fmt::print(stderr, "\r\033[K");
}

void Reporter::show_progress() {
  constexpr size_t width = 40;
  constexpr double interval = 0.05;
  if (!shows_progress_ || (!isatty(STDOUT_FILENO) && clock_.elapsed() < progress_shown_at_ + interval)) return;
  progress_shown_at_ = clock_.elapsed();
  fmt::print(stderr, "\r[{:<{}}] {}/{}", std::string(done_ * width / expected_, '#'), width, done_, expected_);
}

int Reporter::finish() {
  if (shows_progress_) fmt::print(stderr, "\r\033[K");
  if (arguments_.format == OutputFormat::Text && expected_ > 1)
    print(render_summary(by_verdict_, clock_.elapsed(), palette_) + coverage_.render(palette_));
  if (!arguments_.html.empty()) replace_file(arguments_.html, render_html(kept_));
  return status_;
}

}  // namespace warpproof::cli
