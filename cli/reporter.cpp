#include "cli/reporter.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/render/herd.hpp"
#include "cli/render/json.hpp"
#include "cli/render/text.hpp"
#include "verifier/support/draft.hpp"

namespace warpproof::cli {

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

Reporter::Reporter(const Arguments& arguments, size_t expected)
    : arguments_(arguments),
      expected_(expected),
      palette_(Palette::for_output()),
      shows_progress_(expected > 1 && isatty(STDERR_FILENO)) {
  const auto ask_for = [&](std::unique_ptr<Document> document, bool printed, const std::string& file) {
    if (printed || !file.empty()) outputs_.push_back({std::move(document), printed, file});
  };
  ask_for(make_sarif_log(), arguments.format == OutputFormat::Sarif, arguments.sarif);
  ask_for(make_junit_report(), arguments.format == OutputFormat::Junit, arguments.junit);
  ask_for(make_page(expected), false, arguments.html);
}

void Reporter::add(const Result& result) {
  int status = result.exit_status();
  if (status <= 1) status = status != arguments_.expected_status;
  for (const Output& output : outputs_) output.document->add(result, status);
  std::string text = render_now(result);
  const std::lock_guard guard(mutex_);
  if (++done_ < expected_ && prints_whole_reports()) text += "\n";
  ++by_verdict_[unsigned(result.verdict)];
  status_ = gravest(status_, status);
  coverage_.add(result);
  clear_progress();
  print(text);
  show_progress();
}

bool Reporter::prints_whole_reports() const {
  return arguments_.format == OutputFormat::Text && (expected_ == 1 || arguments_.verbose);
}

std::string Reporter::render_now(const Result& result) const {
  if (prints_whole_reports()) return render_text(result, palette_);
  switch (arguments_.format) {
    case OutputFormat::Text: return render_line(result, palette_);
    case OutputFormat::Json: return render_json(result) + "\n";
    case OutputFormat::Herd: return render_herd(result);
    default: return "";
  }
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
  // One output that cannot be written must not cost the others.
  std::exception_ptr failure;
  for (const auto& [document, printed, file] : outputs_) {
    if (printed) document->write(print);
    if (file.empty()) continue;
    try {
      Draft draft(file);
      document->write([&](std::string_view piece) { draft.write(piece); });
      draft.commit();
    } catch (const InputError&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return status_;
}

}  // namespace warpproof::cli
