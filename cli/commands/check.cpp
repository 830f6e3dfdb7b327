#include <CLI/CLI.hpp>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "verifier/check/driver.hpp"

namespace warpproof::cli {

void add_check(CLI::App& app, Arguments& arguments) {
  add_test_command(app, "check", "Model-check the launch as written", arguments).callback([&arguments] {
    arguments.status = run_batch(arguments, [&](const std::string& file) {
      return check(Subject::load(file, arguments.source), arguments.check);
    });
  });
}

}  // namespace warpproof::cli
