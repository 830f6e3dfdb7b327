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
  Result result = guarded(saved.file, [&] { return check(Subject::read(saved.program->files[0]), options); });
  if (!result.program || !saved.hardware) return result;
  result.hardware = saved.hardware;
  cross_check(result);
  return result;
}

int report(const Arguments& arguments) {
  std::vector<Result> results = merge_saved(arguments.paths);
  if (results.empty()) throw InputError(arguments.paths[0] + ": holds no results");
  if (!arguments.check.model.empty())
    in_parallel(results.size(), arguments.jobs,
                [&](size_t index) { results[index] = under_other_model(std::move(results[index]), arguments.check); });
  Reporter reporter(arguments, results.size());
  for (const Result& result : results) reporter.add(result);
  const int status = reporter.finish();
  if (arguments.format == OutputFormat::Text) fmt::print("{}", compare_devices(results));
  return status;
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
