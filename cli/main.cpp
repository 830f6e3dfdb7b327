#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <thread>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/completion.hpp"
#include "cli/render/palette.hpp"
#include "kernels/runner/gpu.hpp"
#include "verifier/cuda/compiler.hpp"

namespace warpproof::cli {

namespace {

constexpr const char* footer = R"(Start with `warpproof check lock.cu` or `warpproof explain MP.litmus`.
`warpproof COMMAND --help` lists a command's options.

Exit status: 0 verified, 1 violated, 2 bad usage or input, 3 unknown,
4 internal error or hardware contradicting the model.)";

// The first Ctrl-C or SIGTERM keeps the finished results, and a later Ctrl-C ends the process at once.
void await_signals(sigset_t signals) {
  // `timeout` and its like send one signal twice, to the process and to its group.
  constexpr double echo_seconds = 0.25;
  std::optional<Deadline> echo;
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    if (signal == SIGINT && echo && echo->elapsed() > echo_seconds) std::_Exit(128 + SIGINT);
    if (!echo) echo.emplace(echo_seconds);
    if (signal == SIGTERM) terminated = true;
    interrupted = true;
  }
}

// A handler would not do: NVRTC and Z3 put their own in its place while they work, and NVRTC's exits.
void catch_interruptions() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(await_signals, signals).detach();
}

OptionHelp describe(const CLI::Option& option) {
  OptionHelp help{{}, option.get_description(), option.get_items_expected_max() > 0};
  for (const std::string& name : option.get_snames()) help.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) help.names.push_back("--" + name);
  const std::string type = option.get_type_name();
  if (const size_t open = type.find('{'); open != std::string::npos)
    help.choices = type.substr(open + 1, type.find('}') - open - 1);
  std::ranges::replace(help.choices, ',', ' ');
  help.takes_file = type.ends_with("FILE") || type.ends_with("DIR");
  return help;
}

std::vector<CommandHelp> describe(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands([](const CLI::App* one) { return !one->get_group().empty(); })) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options())
      if (option->nonpositional()) commands.back().options.push_back(describe(*option));
  }
  return commands;
}

void add_completion(CLI::App& app, Arguments& /*unused*/) {
  app.add_subcommand("completion", "Print a script for your shell: eval \"$(warpproof completion bash)\"")
      ->add_option_function<std::string>(
          "shell", [&app](const std::string& shell) { fmt::print("{}", render_completion(shell, describe(app))); })
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->required();
}

void add_workers(CLI::App& app, Arguments& /*unused*/) {
  app.add_subcommand(cuda::worker_command)->group("")->callback(cuda::serve_compilations);
  app.add_subcommand(runner::worker_command)
      ->group("")
      ->add_option_function<int>("ordinal", runner::serve_gpu)
      ->required();
}

std::string usage_error(const CLI::App* app, const CLI::Error& error) {
  if (!app->get_subcommands().empty())
    return fmt::format("warpproof: {}\nSee `warpproof {} --help`.\n", printable(error.what()),
                       app->get_subcommands()[0]->get_name());
  const std::vector<std::string> words = app->remaining();
  return (words.empty() ? "" : "warpproof: '" + printable(words[0]) + "' is not a command\n\n") + app->help();
}

int execute(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Model-checks CUDA programs and litmus tests, and runs them on a GPU.", "warpproof");
  app.set_version_flag("--version", "warpproof " WARPPROOF_VERSION);
  app.require_subcommand(1);
  app.failure_message(usage_error);
  for (const auto add :
       {add_check, add_prove, add_run, add_explain, add_compare, add_report, add_doctor, add_completion, add_workers})
    add(app, arguments);
  app.footer(footer);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return arguments.status;
}

}  // namespace

}  // namespace warpproof::cli

int main(int argc, char** argv) {
  using namespace warpproof::cli;
  catch_interruptions();
  return exit_status_of([&] { return execute(argc, argv); });
}
