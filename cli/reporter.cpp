#include "cli/reporter.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/render/herd.hpp"
#include "cli/render/html.hpp"
#include "cli/render/json.hpp"
#include "cli/render/sarif.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

template <class Part>
std::vector<Part> take_in_order(std::multimap<std::string, Part>& by_file) {
  std::vector<Part> parts;
  for (auto& [file, part] : by_file) parts.push_back(std::move(part));
  return parts;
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
  int status = result.exit_status();
  if (status <= 1) status = status != arguments_.expected_status;
  status_ = gravest(status_, status);
  coverage_.add(result);
  if (!arguments_.html.empty()) kept_.push_back(result);
  if (!arguments_.sarif.empty() || arguments_.format == OutputFormat::Sarif)
    sarif_.emplace(result.file, render_sarif_part(result));
  if (!arguments_.junit.empty() || arguments_.format == OutputFormat::Junit)
    junit_.emplace(result.file, render_junit_case(result, status));
  clear_progress();
  print_now(result);
  show_progress();
}

void Reporter::print_now(const Result& result) const {
  if (arguments_.format == OutputFormat::Json) print(render_json(result) + "\n");
  if (arguments_.format == OutputFormat::Herd) print(render_herd(result));
  if (arguments_.format != OutputFormat::Text) return;
  if (expected_ == 1 || arguments_.verbose) print(render_text(result, palette_) + (done_ < expected_ ? "\n" : ""));
  else print(render_line(result, palette_));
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
  if (arguments_.format == OutputFormat::Text && expected_ != 1)
    print(render_summary(by_verdict_, clock_.elapsed(), palette_) + coverage_.render(palette_));
  const auto deliver = [&](OutputFormat format, const std::string& file, const auto& render) {
    if (arguments_.format != format && file.empty()) return;
    const std::string text = render();
    if (arguments_.format == format) print(text);
    if (!file.empty()) replace_file(file, text);
  };
  deliver(OutputFormat::Sarif, arguments_.sarif, [&] { return render_sarif(take_in_order(sarif_)); });
  deliver(OutputFormat::Junit, arguments_.junit, [&] { return render_junit(take_in_order(junit_)); });
  if (!arguments_.html.empty()) replace_file(arguments_.html, render_html(kept_));
  return status_;
}

}  // namespace warpproof::cli
