#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "verifier/check/driver.hpp"

namespace warpproof::cli {

namespace {

constexpr uint64_t max_sweep_values = 1000;

// A macro given as -DNAME=FIRST..LAST.
struct Sweep {
  size_t flag;
  std::string name;
  int64_t first, last;
};

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<Sweep> find_sweep(const std::vector<std::string>& flags) {
  std::optional<Sweep> found;
  for (size_t index = 0; index < flags.size(); ++index) {
    const std::string& flag = flags[index];
    const size_t equals = flag.find('='), dots = flag.find("..", equals);
    if (!flag.starts_with("-D") || dots == std::string::npos) continue;
    const auto first = whole_number(flag.substr(equals + 1, dots - equals - 1)),
               last = whole_number(flag.substr(dots + 2));
    if (!first) continue;
    if (!last || *last < *first)
      throw InputError(flag + ": a range is written FIRST..LAST, with whole numbers in rising order");
    if (uint64_t(*last) - uint64_t(*first) >= max_sweep_values)
      throw InputError(fmt::format("{}: a range has at most {} values", flag, max_sweep_values));
    if (found) throw InputError(flag + ": only one macro can have a range");
    found = {index, flag.substr(2, equals - 2), *first, *last};
  }
  return found;
}

// The report is that of the first value with the gravest verdict, with a summary of them all.
Result check_each_value(const std::string& file, const Arguments& arguments, const Sweep& sweep) {
  struct Stretch {
    Verdict verdict;
    int64_t first, last;
  };
  std::vector<Stretch> stretches;
  Result shown;
  int64_t shown_value = sweep.first;
  for (int64_t offset = 0; offset <= sweep.last - sweep.first; ++offset) {
    const int64_t value = sweep.first + offset;
    cuda::SourceOptions source = arguments.source;
    source.compiler_flags[sweep.flag] = fmt::format("-D{}={}", sweep.name, value);
    Result result = attempt(file, [&] { return check(Subject::load(file, source), arguments.check); });
    if (stretches.empty() || stretches.back().verdict != result.verdict)
      stretches.push_back({result.verdict, value, value});
    stretches.back().last = value;
    if (result.verdict == Verdict::Error)
      throw InputError(fmt::format("with {}={}: {}", sweep.name, value, result.reason));
    if (offset > 0 && shown.verdict != Verdict::Verified &&
        gravest(shown.exit_status(), result.exit_status()) == shown.exit_status())
      continue;
    if (result.verdict == Verdict::Verified)
      for (const std::string& assumption : shown.assumptions) result.assume(assumption);
    shown = std::move(result);
    shown_value = value;
  }
  std::string summary;
  for (const auto& [verdict, first, last] : stretches)
    summary += fmt::format("{} at {}={}{}; ",
                           verdict == Verdict::Verified   ? "right"
                           : verdict == Verdict::Violated ? "wrong"
                                                          : "unknown",
                           sweep.name, first, last > first ? fmt::format("..{}", last) : "");
  shown.notes.push_back(fmt::format("{}this report is for {}={}", summary, sweep.name, shown_value));
  return shown;
}

}  // namespace

void add_check(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_test_command(app, "check", "Model-check the launch as written", arguments);
  command.get_option("-D")->description("Define a macro; NAME=2..8 checks each value in turn");
  command.callback([&arguments] {
    const std::optional<Sweep> sweep = find_sweep(arguments.source.compiler_flags);
    arguments.status = run_batch(arguments, [&](const std::string& file) {
      return sweep ? check_each_value(file, arguments, *sweep)
                   : check(Subject::load(file, arguments.source), arguments.check);
    });
  });
}

}  // namespace warpproof::cli
