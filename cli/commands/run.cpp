#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <mutex>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/reporter.hpp"
#include "cli/saved.hpp"
#include "kernels/runner/campaign.hpp"
#include "verifier/check/driver.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof::cli {

namespace {

struct RunArguments {
  runner::RunOptions options{.seed = std::random_device()()};
  std::string save;
};

// Equal for two runs only if their counts can be added.
std::string identify(const Subject& subject, const Arguments& arguments) {
  std::string all = std::filesystem::path(subject.file).filename();
  for (const SourceFile& file : subject.program->files) all += file.text;
  if (subject.source) all += fmt::format("{}", arguments.source.compiler_flags);
  // Other runs hold lanes back, and so show what lockstep forbids.
  if (subject.source && arguments.check.lockstep) all += "lockstep";
  return fmt::format("{:016x}", fingerprint_all(all).low);
}

class Run {
 public:
  Run(const Arguments& arguments, const RunArguments& run)
      : arguments_(arguments), run_(run), files_(list_tests(arguments.paths)), reporter_(arguments, files_.size()) {
    if (!run.save.empty()) saved_.emplace(run.save);
  }

  int perform() {
    {
      const auto earlier = [&](const Hardware& wanted) {
        const std::lock_guard guard(mutex_);
        return saved_ ? saved_->find(wanted) : std::nullopt;
      };
      runner::Campaign campaign(run_.options, files_.size(),
                                {earlier, std::bind_front(&Run::progressed, this), std::bind_front(&Run::ended, this)});
      batch_.for_each(arguments_.jobs, [&](size_t index) { start(index, campaign); });
    }
    return batch_.finish();
  }

 private:
  void start(size_t index, runner::Campaign& campaign) {
    Subject subject;
    Result result = attempt(files_[index], [&] {
      subject = Subject::load(files_[index], arguments_.source);
      return check(subject, arguments_.check);
    });
    if (batch_.postpones(index, result)) return;
    if (!subject.program || result.verdict == Verdict::Error) return ended(index, result);
    if (!result.program) result.program = subject.program;
    keep(index, result);
    bool added = false;
    const Result failure = guarded(files_[index], [&] {
      campaign.add(index, subject, arguments_.check, std::move(result), identify(subject, arguments_));
      added = true;
      return Result{};
    });
    if (!added) ended(index, failure);
  }

  void keep(size_t index, const Result& result) {
    const std::lock_guard guard(mutex_);
    under_way_[index] = result;
  }

  void save(const Result& result) {
    const std::lock_guard guard(mutex_);
    if (saved_) all_saved_ &= saved_->append(result);
  }

  void progressed(size_t index, const Result& result) {
    keep(index, result);
    save(result);
  }

  void ended(size_t index, const Result& result) {
    batch_.deliver(index, [&] {
      if (!interrupted) save(result);
      reporter_.add(result);
      const std::lock_guard guard(mutex_);
      under_way_.erase(index);
    });
  }

  void give_up(size_t index, const std::string& reason) {
    const std::lock_guard guard(mutex_);
    Result& result = under_way_.try_emplace(index, Result{.file = files_[index], .reason = reason}).first->second;
    if (result.program && !result.hardware) result.hardware = Hardware{.skipped = reason};
    reporter_.add(result);
    under_way_.erase(index);
  }

  // The process may end right after this, so no line may be half saved.
  int finish() {
    const int status = reporter_.finish();
    const std::lock_guard guard(mutex_);
    saved_.reset();
    if (!all_saved_) throw InputError(run_.save + ": some results could not be written");
    return status;
  }

  const Arguments& arguments_;
  const RunArguments& run_;
  std::vector<std::string> files_;
  Reporter reporter_;
  std::mutex mutex_;
  std::optional<SavedRuns> saved_;
  bool all_saved_ = true;
  std::map<size_t, Result> under_way_;  // the latest of each test that has been checked
  Batch batch_{arguments_, files_.size(), {std::bind_front(&Run::give_up, this), [this] { return finish(); }}};
};

}  // namespace

void add_run(CLI::App& app, Arguments& arguments) {
  const auto run = std::make_shared<RunArguments>();
  runner::RunOptions& options = run->options;
  CLI::App& command = add_test_command(app, "run", "Check, run on the GPU, and report both side by side", arguments);
  const auto add = [&](const std::string& name, auto& target, const std::string& help) {
    return command.add_option(name, target, help)->group("On the GPU");
  };
  add("--gpu", options.gpus, "Share the tests among these GPUs, as 0,2 or all; fails if there is none")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Validator(CLI::IsMember({"all"}) | CLI::Range(0, 1023)).description(""))
      ->type_name("LIST");
  add("--seconds", options.seconds,
      "GPU time for the whole suite (default: 1.5, plus 0.2 a litmus test and 1 a program)")
      ->check(CLI::Range(1e-3, 1e9).description(""));
  add("--seed", options.seed, "For the tuner, the pauses and sampled inputs (default: random)");
  add("--save", run->save, "Append results to this file as they grow, and resume from it")->type_name("FILE");
  add("--emit", options.emit, "Write the generated kernels to this folder; needs no GPU")
      ->check(CLI::ExistingDirectory.description(""))
      ->type_name("DIR");
  command
      .add_option_function<std::string>(
          "--settings", [&options](const std::string& text) { options.settings = runner::read_settings(text); },
          "Run litmus tests with a report's settings, without tuning")
      ->group("On the GPU");
  command.callback([&arguments, run] {
    arguments.check.all_outcomes = true;
    arguments.status = Run(arguments, *run).perform();
  });
}

}  // namespace warpproof::cli
