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
std::string identify(const Subject& subject, const cuda::SourceOptions& options) {
  std::string all = std::filesystem::path(subject.file).filename();
  for (const SourceFile& file : subject.program->files) all += file.text;
  if (subject.source) all += fmt::format("{}", options.compiler_flags);
  return fmt::format("{:016x}", fingerprint_all(all).low);
}

int run_suite(const Arguments& arguments, const RunArguments& run) {
  const std::vector<std::string> files = list_tests(arguments.paths);
  std::optional<SavedRuns> saved;
  if (!run.save.empty()) saved.emplace(run.save);
  Reporter reporter(arguments, files.size());
  std::mutex writing;
  bool all_saved = true;
  const auto save = [&](const Result& result) {
    const std::lock_guard guard(writing);
    if (saved) all_saved &= saved->append(result);
  };
  const auto report = [&](const Result& result) {
    if (!interrupted) save(result);
    const std::lock_guard guard(writing);
    reporter.add(result);
  };
  {
    const auto earlier = [&](const Hardware& wanted) { return saved ? saved->find(wanted) : std::nullopt; };
    runner::Campaign campaign(run.options, files.size(), {earlier, save, report});
    in_parallel(files.size(), arguments.jobs, [&](size_t index) {
      bool added = false;
      const Result failure = guarded(files[index], [&] {
        if (interrupted) throw Exhausted("interrupted");
        const Subject subject = Subject::load(files[index], arguments.source);
        Result result = guarded(files[index], [&] { return check(subject, arguments.check); });
        if (result.verdict == Verdict::Error) return result;
        if (!result.program) result.program = subject.program;
        campaign.add(subject, arguments.check, std::move(result), identify(subject, arguments.source));
        added = true;
        return Result{};
      });
      if (!added) report(failure);
    });
  }
  const int status = reporter.finish();
  if (!all_saved) throw InputError(run.save + ": some results could not be written");
  return status;
}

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
    arguments.status = run_suite(arguments, *run);
  });

  const auto ordinal = std::make_shared<int>();
  CLI::App& worker = *app.add_subcommand(runner::worker_command)->group("");
  worker.add_option("ordinal", *ordinal)->required();
  worker.callback([ordinal] { runner::serve_gpu(*ordinal); });
}

}  // namespace warpproof::cli
