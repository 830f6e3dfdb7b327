#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/commands/commands.hpp"

int main(int argc, char** argv) {
  using namespace warpproof;
  // A second Ctrl-C ends the process at once.
  struct sigaction on_interrupt{};
  on_interrupt.sa_handler = [](int) { interrupted = true; };
  on_interrupt.sa_flags = int(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &on_interrupt, nullptr);
  cli::Arguments arguments;
  CLI::App app("Model-checks CUDA programs and litmus tests, and runs them on a GPU.", "warpproof");
  try {
    app.footer(
        "Exit status: 0 verified, 1 violated, 2 bad usage or input, 3 unknown,\n4 internal error or hardware "
        "contradicting the model.");
    app.set_version_flag("--version", "warpproof " WARPPROOF_VERSION);
    app.require_subcommand(1);
    for (const auto add : {cli::add_check, cli::add_prove, cli::add_run, cli::add_explain, cli::add_compare,
                           cli::add_report, cli::add_doctor})
      add(app, arguments);
    app.parse(argc, argv);
    return arguments.status;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const InputError& error) {
    fmt::print(stderr, "warpproof: {}\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "warpproof: internal error: {}\n", error.what());
    return 4;
  }
}
