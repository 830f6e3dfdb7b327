#include "cli/render/hardware.hpp"

#include <fmt/format.h>

#include <set>

namespace warpproof::cli {

namespace {

constexpr size_t max_rows = 40, column = 16;

// Forbidden outcomes and hits must not be cut from a long table.
std::vector<const Outcome*> rows_of(const Result& result) {
  std::vector<const Outcome*> rows;
  rows.reserve(result.outcomes.size());
  for (const Outcome& outcome : result.outcomes) rows.push_back(&outcome);
  if (rows.size() <= max_rows) return rows;
  std::ranges::stable_sort(rows, std::greater(), [](const Outcome* outcome) {
    return std::tuple(outcome->allowed == false, outcome->hit, outcome->seen);
  });
  rows.resize(max_rows);
  return rows;
}

std::string render_table(const Result& result, const Palette& palette) {
  const Hardware& hardware = result.hardware.value();
  const auto cells = [&](const auto& cell) {
    std::string text;
    for (unsigned schedule = 0; schedule < schedule_names.size(); ++schedule)
      if (hardware.efforts[schedule].runs) text += fmt::format("{:>{}}", cell(schedule), column);
    return text;
  };
  std::string text =
      fmt::format("  {:<9}{}    outcome\n", "model", cells([](unsigned schedule) { return schedule_names[schedule]; }));
  for (const Outcome* outcome : rows_of(result)) {
    const auto sighting = hardware.sightings.find(outcome->text);
    const auto count = [&](unsigned schedule) {
      const uint64_t seen = sighting == hardware.sightings.end() ? 0 : sighting->second.counts[schedule];
      return seen ? with_commas(seen) : "never";
    };
    const std::string model = outcome->allowed == true    ? "allowed  "
                              : outcome->allowed == false ? palette(Palette::Red, "FORBIDDEN")
                                                          : "unjudged ";
    text += fmt::format("  {}{}  {} {}\n", model, cells(count), outcome->hit ? '*' : ' ', printable(outcome->text));
  }
  if (result.outcomes.size() > max_rows)
    text += fmt::format("  ({} more; --json has them all)\n", result.outcomes.size() - max_rows);
  const auto runs = [&](unsigned schedule) { return with_commas(hardware.efforts[schedule].runs); };
  const auto rate = [&](unsigned schedule) {
    return fmt::format("{:.1e}", double(hardware.efforts[schedule].runs) / hardware.efforts[schedule].seconds);
  };
  return text + fmt::format("  {:<9}{}\n  {:<9}{}\n", "runs", cells(runs), "a second", cells(rate));
}

std::string render_conclusions(const Result& result, const Palette& palette) {
  const Hardware& hardware = result.hardware.value();
  std::string text;
  const auto counted = [&](uint64_t count, std::string_view what) {
    if (count) text += fmt::format("  {} runs {}\n", with_commas(count), what);
  };
  counted(hardware.abandoned, "were abandoned when a loop spent its budget");
  counted(hardware.discarded, "did not meet an assumption or the filter");
  counted(hardware.unlisted, "failed no check in a kernel, but ended in too many ways to list or judge further");
  if (std::ranges::any_of(result.outcomes, [](const Outcome& outcome) { return outcome.seen == 0; }))
    text += fmt::format("  allowed but never seen: rarer than {:.1e} a run here, at 95% confidence\n",
                        hardware.unseen_bound());
  const bool can_fail = std::ranges::any_of(result.outcomes, &Outcome::hit);
  if (!result.program->litmus && can_fail && hardware.natural_hits == 0)
    text += "  no natural run failed, although the model allows a failure\n";
  if (!result.program->litmus && hardware.hits && result.verdict == Verdict::Unknown)
    text += "  the checker did not decide, but the program failed on this GPU\n";
  if (hardware.contradicts_model) text += "  " + palette(Palette::Red, "the GPU did what the model forbids") + "\n";
  return text;
}

}  // namespace

std::string with_commas(uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", with_commas(count / 1000), count % 1000);
}

std::string render_hardware(const Result& result, const Palette& palette) {
  const Hardware& hardware = result.hardware.value();
  if (!hardware.skipped.empty())
    return fmt::format("{}: {}\n\n", palette(Palette::Yellow, "the hardware half was skipped"),
                       printable(hardware.skipped));
  std::string text = palette(Palette::Bold, "on " + hardware.device) +
                     printable(fmt::format(" ({}; {}; seed {})\n", hardware.driver, hardware.compiler, hardware.seed));
  if (hardware.runs) text += render_table(result, palette) + render_conclusions(result, palette);
  if (!hardware.failure.empty()) text += fmt::format("  in one failed run, {}\n", printable(hardware.failure));
  if (!hardware.fault.empty())
    text += fmt::format("  {}: {}\n", palette(Palette::Red, "stopped"), printable(hardware.fault));
  if (!hardware.settings.empty()) text += fmt::format("  best settings: {}\n", printable(hardware.settings));
  return text + "\n";
}

std::string hardware_remark(const Result& result) {
  const Hardware& hardware = result.hardware.value();
  if (!hardware.skipped.empty()) return "not run: " + hardware.skipped;
  if (!hardware.fault.empty()) return "stopped: " + hardware.fault;
  const bool is_litmus = result.program->litmus.has_value();
  const std::string of_runs = fmt::format("in {:.1e} runs", double(hardware.runs));
  if (hardware.contradicts_model) return "THE GPU DID WHAT THE MODEL FORBIDS " + of_runs;
  if (!hardware.hits) return (is_litmus ? "never seen " : "never failed ") + of_runs;
  return fmt::format("{} {} times {}{}", is_litmus ? "seen" : "failed", with_commas(hardware.hits), of_runs,
                     is_litmus ? "" : fmt::format(" ({} naturally)", with_commas(hardware.natural_hits)));
}

std::string compare_devices(const std::vector<Result>& results) {
  std::map<std::string, std::vector<const Result*>> by_test;
  for (const Result& result : results)
    if (result.hardware && result.hardware->runs) by_test[result.hardware->test].push_back(&result);
  std::erase_if(by_test, [](const auto& entry) { return entry.second.size() < 2; });
  if (by_test.empty()) return "";
  std::set<std::string> differences;
  for (const auto& [test, versions] : by_test) {
    std::map<std::string, size_t> showings;
    for (const Result* result : versions)
      for (const auto& [outcome, sighting] : result->hardware->sightings) ++showings[outcome];
    for (const auto& [outcome, count] : showings) {
      if (count == versions.size()) continue;
      std::string text = fmt::format("  {}: {}\n", versions[0]->file, outcome);
      for (const Result* result : versions) {
        const auto listed = std::ranges::find(result->outcomes, outcome, &Outcome::text);
        const uint64_t seen = listed == result->outcomes.end() ? 0 : listed->seen;
        text += fmt::format("    {:>{}} in {:.1e} runs on {}\n", seen ? with_commas(seen) : "never", column,
                            double(result->hardware->runs), result->hardware->device);
      }
      differences.insert(printable(text));
    }
  }
  std::string text = fmt::format("\ntests run on several kinds of GPU: {}; outcomes that only some showed: {}\n",
                                 by_test.size(), differences.size());
  for (const std::string& difference : differences) text += difference;
  return text;
}

void Coverage::add(const Result& result) {
  ++tests_.of;
  if (!result.hardware) return;
  asked_ = true;
  faults_ += !result.hardware->fault.empty();
  if (!result.hardware->runs) return;
  ++tests_.seen;
  runs_ += result.hardware->runs;
  seconds_ += result.hardware->seconds;
  contradictions_ += result.hardware->contradicts_model;
  bool can_hit = false;
  for (const Outcome& outcome : result.outcomes) {
    if (outcome.allowed != true) continue;
    ++outcomes_.of;
    outcomes_.seen += outcome.seen > 0;
    can_hit |= outcome.hit;
  }
  hits_.of += can_hit;
  hits_.seen += can_hit && result.hardware->hits;
}

std::string Coverage::render(const Palette& palette) const {
  if (!asked_) return "";
  if (tests_.seen == 0) return "\n" + palette(Palette::Yellow, "no test ran on a GPU") + "\n";
  std::string text = fmt::format("\n{}: {} of {} tests, {} runs in {:.1f} s\n", palette(Palette::Bold, "on a GPU"),
                                 tests_.seen, tests_.of, with_commas(runs_), seconds_);
  text += fmt::format("  allowed outcomes seen: {} of {}\n", outcomes_.seen, outcomes_.of);
  text += fmt::format("  tests whose allowed condition or failure was seen: {} of {}\n", hits_.seen, hits_.of);
  text += fmt::format("  tests with a forbidden outcome seen: {}\n",
                      contradictions_ ? palette(Palette::Red, std::to_string(contradictions_)) : "0");
  return faults_ ? text + fmt::format("  tests stopped by a fault: {}\n", faults_) : text;
}

}  // namespace warpproof::cli
