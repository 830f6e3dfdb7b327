// `compare`: which tests, and which outcomes, tell two memory models apart.
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/render/json.hpp"
#include "cli/render/palette.hpp"
#include "cli/reporter.hpp"
#include "verifier/check/driver.hpp"

namespace warpproof::cli {

namespace {

// In the order of their exit statuses.
enum class Answer : uint8_t { Same, Differs, Error, Unknown };
constexpr std::string_view answer_names[] = {"same", "differs", "error", "unknown"};

// What one model allows and the other does not.
struct Extra {
  std::string model;
  std::vector<std::string> outcomes{}, findings{};

  bool empty() const { return outcomes.empty() && findings.empty(); }
};

struct Comparison {
  std::string file;
  Answer answer = Answer::Same;
  std::string reason{};
  std::array<Extra, 2> only{};
  int status = 0;
};

// A search that stopped early cannot show that something is absent.
Extra extra(const Result& result, const Result& other) {
  Extra only{result.model};
  std::set<std::string_view> shared;
  for (const Outcome& outcome : other.outcomes) shared.insert(outcome.text);
  for (const Outcome& outcome : result.outcomes)
    if (other.outcomes_complete && !shared.contains(outcome.text)) only.outcomes.push_back(outcome.text);
  for (const Finding& finding : result.findings)
    if (other.complete && !other.has(finding.kind) && std::ranges::count(only.findings, name_of(finding.kind)) == 0)
      only.findings.emplace_back(name_of(finding.kind));
  return only;
}

Comparison compare(const Result& first, const Result& second) {
  Comparison comparison{.file = first.file, .only = {extra(first, second), extra(second, first)}};
  const auto settled = [](const Result& result) {
    return result.program && (result.program->litmus ? result.complete : result.verdict != Verdict::Unknown);
  };
  if (first.verdict == Verdict::Error) comparison.answer = Answer::Error;
  else if (!comparison.only[0].empty() || !comparison.only[1].empty()) comparison.answer = Answer::Differs;
  else if (!settled(first) || !settled(second)) comparison.answer = Answer::Unknown;
  if (comparison.answer >= Answer::Error) comparison.reason = first.reason.empty() ? second.reason : first.reason;
  comparison.status = first.internal_error ? first.exit_status() : int(comparison.answer);
  return comparison;
}

std::string as_text(const Comparison& comparison, const Palette& palette) {
  constexpr Palette::Colour colours[] = {Palette::Green, Palette::Blue, Palette::Red, Palette::Yellow};
  const auto answer = unsigned(comparison.answer);
  std::string text = comparison.file + (comparison.reason.empty() ? "" : ": ") + comparison.reason + "\n";
  for (const Extra& only : comparison.only)
    for (const auto* list : {&only.outcomes, &only.findings})
      for (const std::string& item : *list) text += fmt::format("  only {}: {}\n", only.model, item);
  return palette(colours[answer], fmt::format("{:<9}", answer_names[answer])) + printable(text);
}

std::string as_json(const Comparison& comparison) {
  using Json = nlohmann::ordered_json;
  Json json{{"format", result_format_version},
            {"file", comparison.file},
            {"comparison", answer_names[unsigned(comparison.answer)]}};
  if (!comparison.reason.empty()) json["reason"] = comparison.reason;
  for (const Extra& only : comparison.only)
    json["only"].push_back({{"model", only.model}, {"outcomes", only.outcomes}, {"findings", only.findings}});
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

int compare_all(const Arguments& arguments, const std::string& against) {
  // A bad model is one error, not one for each test.
  for (const std::string& model : {arguments.check.model, against})
    if (!model.empty()) cat::load_model(model);
  const std::vector<std::string> files = list_tests(arguments.paths);
  const Palette palette = Palette::for_output();
  const bool json = arguments.format == OutputFormat::Json;
  std::array<size_t, 4> counts{};
  int status = 0;
  std::mutex reporting;
  const auto report = [&](const Comparison& comparison) {
    const std::lock_guard guard(reporting);
    ++counts[unsigned(comparison.answer)];
    status = gravest(status, comparison.status);
    if (json) print(as_json(comparison));
    else if (arguments.verbose || comparison.answer != Answer::Same) print(as_text(comparison, palette));
  };
  const auto give_up = [&](size_t index, const std::string& reason) {
    report(compare({.file = files[index], .reason = reason}, {}));
  };
  const auto finish = [&] {
    if (!json)
      fmt::print("{} differ, {} same, {} unknown, {} with errors\n", counts[unsigned(Answer::Differs)],
                 counts[unsigned(Answer::Same)], counts[unsigned(Answer::Unknown)], counts[unsigned(Answer::Error)]);
    return status;
  };
  CheckOptions other_options = arguments.check;
  other_options.model = against;
  Batch batch(arguments, files.size(), {give_up, finish});
  batch.for_each(arguments.jobs, [&](size_t index) {
    Result second;
    const Result first = attempt(files[index], [&] {
      const Subject subject = Subject::load(files[index], arguments.source);
      second = check(subject, other_options);
      return check(subject, arguments.check);
    });
    if (!batch.postpones(index, first) && !batch.postpones(index, second))
      batch.deliver(index, [&] { report(compare(first, second)); });
  });
  return batch.finish();
}

}  // namespace

void add_compare(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_test_command(app, "compare", "List the outcomes on which two models differ", arguments);
  for (const char* unused : {"--format", "--html", "--sarif", "--junit", "--expect"})
    command.remove_option(command.get_option(unused));
  const auto against = std::make_shared<std::string>();
  command.add_option("--against", *against, "The model to compare with --model")->required()->type_name("MODEL");
  command.callback([&arguments, against] { arguments.status = compare_all(arguments, *against); });
}

}  // namespace warpproof::cli
