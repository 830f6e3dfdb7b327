#include "verifier/repair/advice.hpp"

#include <fmt/ranges.h>

#include "verifier/check/driver.hpp"
#include "verifier/repair/rewrite.hpp"
#include "verifier/repair/search.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::repair {

namespace {

std::vector<Annotation> places_of(const Program& program, std::vector<Change> changes) {
  std::ranges::stable_sort(changes, {}, [&](const Change& change) { return program.sites[change.slot.site].line; });
  std::vector<Annotation> places;
  places.reserve(changes.size());
  for (const Change& change : changes) places.push_back({change.slot.site, describe(program, change)});
  return places;
}

std::string achieved(const Program& program, Symptoms unwanted) {
  if (!program.litmus) return "the program verifies";
  std::vector<std::string_view> parts;
  if (unwanted & weak_outcome) parts.emplace_back("the outcome is forbidden");
  if (unwanted & race) parts.emplace_back("there is no race");
  if (unwanted & hang) parts.emplace_back("every thread ends");
  return fmt::format("{}", fmt::join(parts, ", and "));
}

bool source_is_free_of(const Task& task, const cuda::SourceOptions& reading, SourceFile file, Symptoms unwanted) {
  CheckOptions options = task.options;
  options.timeout = task.deadline.remaining();
  try {
    return is_free_of(check(Subject::read(std::move(file), reading), options), unwanted);
  } catch (const InputError&) {
    return false;
  } catch (const Undecided&) {
    return false;
  }
}

void add_fence_calls(const Task& task, const cuda::SourceOptions& reading, const std::string& path,
                     const std::vector<Change>& changes, Section& section) {
  const auto file = std::ranges::find(task.program.files, path, &SourceFile::path);
  if (file == task.program.files.end() || !path.ends_with(".cu")) return;
  const std::vector<NewLine> lines = as_fence_calls(task.program, file - task.program.files.begin(), changes);
  if (lines.empty() || !source_is_free_of(task, reading, {path, with_lines(file->text, lines)}, any_symptom)) return;
  std::vector<std::string> listing;
  uint32_t shown = 0;
  for (const NewLine& line : lines) {
    const auto context = [&](uint32_t number) {
      if (std::exchange(shown, number) != number)
        listing.push_back(fmt::format("  {:>4} | {}", number, line_of(file->text, number)));
    };
    context(line.before - 1);
    listing.push_back("     + | " + line.text);
    context(line.before);
  }
  section.paragraphs.push_back(
      {"Or add these lines, which cost more but keep the calls as they are. This too was compiled and verifies."});
  section.paragraphs.push_back({fmt::format("{}", fmt::join(listing, "\n")), {}, true});
}

Section repair_section(const Task& task, const cuda::SourceOptions& reading, const std::string& path,
                       Symptoms unwanted) {
  const Program& program = task.program;
  // Time is kept back for checking the edited source.
  const Deadline share = task.deadline.portion(0.8);
  const auto repair = find_repair({program, task.model, task.options, share}, unwanted);
  if (!repair)
    return {"No fence will help",
            {{fmt::format("The {} remains with the strongest orders, scopes and fences everywhere. The threads need a "
                          "barrier, or another way to wait for each other.",
                          unwanted == race ? "race" : "fault")}}};
  Section section{std::string(repair_title) + (unwanted == race ? " of the race" : "")};
  section.paragraphs.push_back(
      {fmt::format("With {}, {} (checked). {}", repair->changes.size() == 1 ? "this change" : "these changes",
                   achieved(program, unwanted),
                   repair->cheapest ? "No cheaper repair does that." : "A cheaper repair was not ruled out."),
       places_of(program, repair->changes)});
  if (!program.litmus) {
    const auto needs_order = [](const Change& change) {
      return !change.slot.is_gap() && change.to.order != change.slot.written.order;
    };
    if (path.ends_with(".cu") && std::ranges::any_of(repair->changes, needs_order))
      section.paragraphs.push_back(
          {"An access takes an order through `cuda::atomic_ref<T, scope>(x)`, from <cuda/atomic>."});
    add_fence_calls(task, reading, path, repair->changes, section);
  } else if (std::string text = rewrite_litmus(program, repair->changes);
             source_is_free_of(task, reading, {path, text}, unwanted)) {
    section.paragraphs.push_back({"The test, rewritten:"});
    section.paragraphs.push_back({text.substr(0, text.find_last_not_of('\n') + 1), {}, true});
  }
  return section;
}

void add_spare(const Task& task, Symptoms unwanted, Result& result) {
  const Program& program = task.program;
  if (std::ranges::all_of(instruction_slots(program),
                          [&](const Slot& slot) { return weaker_forms(program, slot).empty(); }))
    return;
  bool decided = true;
  const std::vector<Change> spare = find_spare(task, unwanted, decided);
  Section section{"Fences and orders that are not needed"};
  if (!spare.empty())
    section.paragraphs.push_back(
        {fmt::format("With all of these weakenings at once, {} (checked).{}",
                     program.litmus ? "the outcome is still forbidden" : "the program still verifies",
                     program.litmus ? "" : " That holds for this launch and these claims; others may need more."),
         places_of(program, spare)});
  else if (decided) section.paragraphs.push_back({"None: each one is needed."});
  if (!decided) section.paragraphs.push_back({"Some weakenings could not be checked, so there may be more."});
  result.sections.push_back(std::move(section));
}

}  // namespace

void advise(const Task& task, const cuda::SourceOptions& reading, const Result& under_sc, Result& result) {
  // Changes are made to the program as written, in which these faults do not occur.
  if (std::ranges::any_of(result.findings, [](const Finding& finding) { return finding.program && !finding.accepted; }))
    return;
  const Symptoms found = symptoms_of(result), in_turns = symptoms_of(under_sc) & ~race;
  const bool is_litmus = task.program.litmus.has_value();
  if (is_litmus ? result.condition && !(found & weak_outcome) : result.verdict == Verdict::Verified)
    add_spare(task, any_symptom & ~found, result);
  if (in_turns)
    result.sections.push_back(
        {"No fence will help",
         {{fmt::format(
             "{} under sequential consistency too, which is the most that fences, orders and scopes can give.{}",
             in_turns == weak_outcome ? "The outcome occurs" : "The program goes wrong",
             is_litmus ? "" : " The algorithm itself has to change.")}}});
  if (!found || (in_turns && !is_litmus)) return;
  // A PTX litmus test often races on purpose, so its race is mended only if nothing else is wrong.
  // In C a race leaves every outcome open.
  const Symptoms weak = found & ~in_turns & ~race;
  Symptoms unwanted = !is_litmus ? any_symptom : weak ? weak : found & race;
  if (dialect_of(task.program) == Dialect::C) unwanted |= found & race;
  if (!unwanted) return;
  Section section = repair_section(task, reading, result.file, unwanted);
  if (!is_litmus && (symptoms_of(under_sc) & race) && section.title == repair_title)
    section.paragraphs.insert(section.paragraphs.begin(),
                              {"The race exists under sequential consistency too, so no fence will help. Unless the "
                               "threads were meant to wait for each other, the accesses must become atomic."});
  result.sections.push_back(std::move(section));
}

}  // namespace warpproof::repair
