#include "cli/arguments.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "cli/batch.hpp"
#include "cli/render/json.hpp"
#include "verifier/check/subject.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

template <class Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Enum& target,
                        const std::vector<std::pair<std::string, Enum>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [&target, choices](const std::string& chosen) {
    target = std::ranges::find(choices, chosen, &std::pair<std::string, Enum>::first)->second;
  };
  return command.add_option_function<std::string>(name, choose, help)
      ->check(CLI::IsMember(names).description(""))
      ->type_name(fmt::format("{{{}}}", fmt::join(names, ",")));
}

std::pair<uint64_t, uint64_t> read_shard(std::string_view text) {
  uint64_t shard = 0, shards = 0;
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, shard).ptr;
  if (slash == end || *slash != '/' || std::from_chars(slash + 1, end, shards).ptr != end || shard < 1 ||
      shard > shards)
    throw CLI::ValidationError("--shard", "write I/N with I from 1 to N, such as 2/8");
  return {shard, shards};
}

bool holds_results(const std::string& path) {
  std::error_code absent;
  std::string start(record_opening.size(), '\0');
  return std::filesystem::is_regular_file(path, absent) && !path.starts_with("/dev/") &&
         std::ifstream(path).read(start.data(), std::ssize(start)) && start == record_opening;
}

void add_inputs(CLI::App& command, Arguments& arguments) {
  command.add_option("paths", arguments.paths, ".cu, .ptx and .litmus files, or folders of them")->required();
  for (const std::string flag : {"-D", "-I"}) {
    const auto pass_on = [&arguments, flag](const std::vector<std::string>& values) {
      for (const std::string& value : values) arguments.source.compiler_flags.push_back(flag + value);
    };
    command
        .add_option_function<std::vector<std::string>>(flag, pass_on,
                                                       flag == "-D" ? "Define a macro" : "Add a folder of headers")
        ->allow_extra_args(false)
        ->type_name(flag == "-D" ? "NAME=VALUE" : "DIR");
  }
  // CLI11 acts on options in the order in which they were added, so the paths are known by then.
  const auto narrow = [&arguments](const std::string& text) {
    const auto [shard, shards] = read_shard(text);
    arguments.paths = list_shard(arguments.paths, shard, shards);
  };
  command.add_option_function<std::string>("--shard", narrow, "Take part I of N of the tests, chosen by file name")
      ->type_name("I/N");
}

void add_harness(CLI::App& command, cuda::Harness& harness) {
  const auto add = [&](const std::string& name, auto& target, const std::string& help) {
    return command.add_option(name, target, help)->group("Kernels without main()")->allow_extra_args(false);
  };
  add("--kernel", harness.kernel, "The kernel to launch, if the file has several");
  add("--grid", harness.grid, "Blocks, as X[,Y[,Z]]");
  add("--block", harness.block, "Threads in a block, as X[,Y[,Z]]");
  add("--shared", harness.shared_bytes, "Bytes of dynamic shared memory");
  add("--arg", harness.arguments, "The next argument, as a C declaration: 'int x[4] = {1, 2}'");
  add("--post", harness.postconditions, "A C expression that must hold after the kernel");
}

void add_checking(CLI::App& command, CheckOptions& options) {
  command
      .add_option("--model", options.model, "A memory model, built in or a .cat file; the default follows the language")
      ->type_name("{ptx,sc,tso,rc11,scoped-rc11}|FILE");
  add_choice(command, "--engine", options.engine,
             {{"auto", Engine::Auto}, {"z3", Engine::Z3}, {"explore", Engine::Explore}}, "Which engine decides");
  add_choice(command, "--scheduler", options.scheduler,
             {{"fair", Scheduler::Fair},
              {"cuda", Scheduler::Cuda},
              {"obe", Scheduler::Obe},
              {"hsa", Scheduler::Hsa},
              {"hsa-obe", Scheduler::HsaObe},
              {"lobe", Scheduler::Lobe},
              {"unfair", Scheduler::Unfair}},
             "Which threads are sure to get turns");
  add_choice(command, "--warps", options.lockstep, {{"independent", false}, {"lockstep", true}},
             "How the lanes of a warp are scheduled");
  command.add_flag("--allow-races", options.allow_races, "Accept data races under which every assertion holds");
  command.add_flag_callback(
      "--no-reductions", [&options] { options.reductions = false; }, "Search without symmetry or any other reduction");
  command.add_option("--unroll", options.unroll, "The most iterations of a loop to unroll")->type_name("N");
  command.add_option("--timeout", options.timeout, "Seconds for each test")
      ->check(CLI::Range(1e-3, 1e6).description(""))
      ->type_name("SECONDS")
      ->capture_default_str();
  command.add_option("--memory", options.memory_bytes, "Memory for the whole process, such as 8GB (default 4GB)")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->check([](const std::string& bytes) {
        return std::strtoull(bytes.c_str(), nullptr, 10) < (128 << 20) ? "give at least 128MB, with its unit" : "";
      })
      ->type_name("SIZE");
}

}  // namespace

CLI::Option* add_report_file(CLI::App& command, const std::string& name, std::string& target, const std::string& help) {
  const auto choose = [name, &target](const std::string& path) {
    // With the report's name left out, the first input would be taken for it.
    if (path.empty() || is_test_file(path) || holds_results(path))
      throw CLI::ValidationError(name, "name a file for the report, not '" + path + "'");
    require_writable(path);
    target = path;
  };
  return command.add_option_function<std::string>(name, choose, help)->type_name("FILE");
}

void add_output_options(CLI::App& command, Arguments& arguments) {
  add_choice(command, "--format", arguments.format,
             {{"text", OutputFormat::Text},
              {"json", OutputFormat::Json},
              {"herd", OutputFormat::Herd},
              {"sarif", OutputFormat::Sarif},
              {"junit", OutputFormat::Junit}},
             "How to print results");
  command.add_flag_callback(
      "--json", [&arguments] { arguments.format = OutputFormat::Json; },
      "Print one JSON object for each test and line");
  add_report_file(command, "--html", arguments.html, "Also write a self-contained page");
  add_report_file(command, "--sarif", arguments.sarif, "Also write the findings as SARIF, for code review");
  add_report_file(command, "--junit", arguments.junit, "Also write the verdicts as JUnit XML, for CI");
  add_choice(command, "--expect", arguments.expected_status, {{"verified", 0}, {"violated", 1}},
             "The verdict that counts as success, with exit status 0");
  command.add_flag("-v,--verbose", arguments.verbose, "Print every test's whole report");
  command.add_option("-j,--jobs", arguments.jobs, "Cores to use (default: all)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
}

CLI::App& add_test_command(CLI::App& app, const std::string& name, const std::string& help, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, help);
  add_inputs(command, arguments);
  add_checking(command, arguments.check);
  add_output_options(command, arguments);
  add_harness(command, arguments.source.harness);
  return command;
}

}  // namespace warpproof::cli
