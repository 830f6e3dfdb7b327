#include "cli/render/herd.hpp"

#include <fmt/format.h>

#include "cli/render/palette.hpp"

namespace warpproof::cli {

namespace {

// herdtools skips the lines between tests, and would take a partial list of states for a whole one.
std::string warning(const Result& result) {
  const bool is_litmus = !result.program || result.program->litmus;
  std::string line = fmt::format("Warning: File \"{}\": {}: {}", result.file, name_of(result.verdict),
                                 is_litmus ? result.reason : "only litmus tests have a herd log");
  std::ranges::replace(line, '\n', ' ');
  return printable(line) + "\n\n";
}

}  // namespace

std::string render_herd(const Result& result) {
  if (!result.program || !result.program->litmus || !result.outcomes_complete) return warning(result);
  const Litmus& litmus = *result.program->litmus;
  constexpr std::string_view kinds[] = {"Allowed", "Forbidden", "Required"};
  const std::string name = printable(litmus.name.empty() ? "unnamed" : litmus.name);

  std::string states;
  size_t total = 0, satisfying = 0;
  for (const Outcome& outcome : result.outcomes) {
    if (outcome.allowed != true) continue;
    ++total;
    satisfying += outcome.hit != (litmus.quantifier == Quantifier::Forall);
    states.append(outcome.text).push_back('\n');
  }
  const size_t positive = litmus.quantifier == Quantifier::NotExists ? total - satisfying : satisfying;
  // A race makes a C program undefined. In PTX it does not.
  const bool racy = result.has(FindingKind::DataRace), undefined = racy && litmus.dialect == Dialect::C;
  const char* validation = result.condition == true ? "Ok" : "No";
  const char* flag = racy ? "Flag data-race\n" : "";
  const char* frequency = satisfying == total ? "Always" : "Sometimes";

  std::string log = fmt::format("Test {} {}\nStates {}\n", name, kinds[unsigned(litmus.quantifier)], total);
  log += states;
  log += fmt::format("{}\nWitnesses\nPositive: {} Negative: {}\n{}Condition {}\n", undefined ? "Undef" : validation,
                     positive, total - positive, undefined ? "Flag *undef*\n" : flag, printable(litmus.condition_text));
  log += fmt::format("Observation {0} {1} {2} {3}\nTime {0} {4:.2f}\n\n", name, satisfying ? frequency : "Never",
                     satisfying, total - satisfying, result.seconds);
  return log;
}

}  // namespace warpproof::cli
