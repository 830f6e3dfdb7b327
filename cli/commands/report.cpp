#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/reporter.hpp"
#include "cli/saved.hpp"
#include "verifier/check/driver.hpp"

namespace warpproof::cli {

namespace {

Result under_other_model(Result saved, const CheckOptions& options) {
  if (!saved.program->litmus || saved.program->files[0].text.empty()) {
    saved.notes.emplace_back("--model applies only to litmus tests that were saved with --save");
    return saved;
  }
  Result result = attempt(saved.file, [&] { return check(Subject::read(saved.program->files[0]), options); });
  if (!result.program || !saved.hardware) return result;
  result.hardware = saved.hardware;
  cross_check(result);
  return result;
}

int report(const Arguments& arguments) {
  const MergedResults saved(arguments.paths);
  if (saved.size() == 0) throw InputError(arguments.paths[0] + ": holds no results");
  const bool judges_anew = !arguments.check.model.empty();
  // A bad model is one error, not one for each test.
  if (judges_anew) cat::load_model(arguments.check.model);
  Reporter reporter(arguments, saved.size());
  std::mutex mutex;
  std::vector<Result> rivals;
  const auto give_up = [&](size_t index, const std::string& reason) {
    reporter.add({.file = saved.file(index), .reason = reason});
  };
  const auto finish = [&] {
    const int status = reporter.finish();
    if (arguments.format == OutputFormat::Text) fmt::print("{}", compare_devices(rivals));
    return status;
  };
  Batch batch(arguments, saved.size(), {give_up, finish});
  batch.for_each(judges_anew ? arguments.jobs : 1, [&](size_t index) {
    const Result result = judges_anew ? under_other_model(saved.read(index), arguments.check) : saved.read(index);
    if (judges_anew && batch.postpones(index, result)) return;
    batch.deliver(index, [&] {
      reporter.add(result);
      const std::lock_guard guard(mutex);
      if (saved.has_rival(index)) rivals.push_back(result);
    });
  });
  return batch.finish();
}

}  // namespace

void add_report(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("report", "Merge, compare and show saved results; needs no GPU");
  command.add_option("files", arguments.paths, "What --save or --json wrote")->required();
  command.add_option("--model", arguments.check.model, "Judge the litmus tests' saved runs by another model");
  add_output_options(command, arguments);
  command.callback([&arguments] {
    arguments.check.all_outcomes = true;
    arguments.status = report(arguments);
  });
}

}  // namespace warpproof::cli
