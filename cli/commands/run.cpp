#include <CLI/CLI.hpp>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "verifier/check/driver.hpp"

namespace warpproof::cli {

void add_run(CLI::App& app, Arguments& arguments) {
  add_test_command(app, "run", "Check, run on the GPU, and report both side by side", arguments).callback([&arguments] {
    arguments.check.all_outcomes = true;
    arguments.status = run_batch(arguments, [&](const std::string& file) {
      Result result = check(Subject::load(file, arguments.source), arguments.check);
      result.hardware = {.skipped = "this build has no GPU runner"};
      return result;
    });
  });
}

}  // namespace warpproof::cli
