#include "cli/render/text.hpp"

#include <fmt/ranges.h>

#include "cli/render/diagnostic.hpp"
#include "cli/render/hardware.hpp"

namespace warpproof::cli {

namespace {

constexpr size_t max_outcomes = 64;

std::string verdict_word(Verdict verdict, const Palette& palette, size_t width = 0) {
  constexpr Palette::Colour colours[] = {Palette::Green, Palette::Red, Palette::Yellow, Palette::Red};
  return palette(colours[unsigned(verdict)], fmt::format("{:<{}}", name_of(verdict), width));
}

std::string render_outcomes(const Result& result, const Palette& palette) {
  if (result.outcomes.empty()) return "";
  std::string text =
      palette(Palette::Bold, result.outcomes_complete ? "allowed outcomes" : "some allowed outcomes") + "\n";
  for (size_t i = 0; i < std::min(result.outcomes.size(), max_outcomes); ++i)
    text += fmt::format("  {} {}\n", result.outcomes[i].hit ? '*' : ' ', printable(result.outcomes[i].text));
  if (result.outcomes.size() > max_outcomes)
    text += fmt::format("    ({} more; --json has them all)\n", result.outcomes.size() - max_outcomes);
  return text + "\n";
}

// A numbered step hangs from its number.
std::string wrapped(std::string_view paragraph) {
  const size_t digits = paragraph.find_first_not_of("0123456789");
  const size_t hang = digits > 0 && digits < 4 && paragraph.substr(digits, 2) == ". " ? digits + 2 : 0;
  std::string text;
  for (size_t indent = 0; !paragraph.empty(); indent = hang) {
    const size_t width = 98 - indent;
    const size_t end =
        std::min(paragraph.size() <= width ? paragraph.size() : paragraph.rfind(' ', width), paragraph.size());
    text += fmt::format("  {}{}\n", std::string(indent, ' '), paragraph.substr(0, end));
    paragraph.remove_prefix(std::min(end + 1, paragraph.size()));
  }
  return text;
}

std::string render_section(const Program& program, const Section& section, const Palette& palette) {
  std::string text = palette(Palette::Bold, section.title) + "\n";
  for (const Section::Paragraph& paragraph : section.paragraphs) {
    text += printable(paragraph.verbatim ? paragraph.text + "\n" : wrapped(paragraph.text));
    for (const Annotation& place : paragraph.places) text += render_place(program, place, palette);
  }
  if (section.witness && !section.witness->steps.empty())
    text += "\n" + render_trace(program, *section.witness, palette);
  return text + "\n";
}

}  // namespace

std::string condition_answer(const Result& result) {
  if (!result.condition) return "";
  const bool asks = result.program->litmus.value().quantifier == Quantifier::Exists;
  return asks ? (*result.condition ? "allowed" : "forbidden") : *result.condition ? "holds" : "fails";
}

std::vector<std::string> remarks_on(const Result& result) {
  std::vector<std::string> remarks;
  if (result.condition) remarks.push_back(condition_answer(result));
  for (const Finding& finding : result.findings)
    if (std::ranges::count(remarks, name_of(finding.kind)) == 0) remarks.emplace_back(name_of(finding.kind));
  if (result.verdict >= Verdict::Unknown) remarks.push_back(result.reason);
  return remarks;
}

std::string render_text(const Result& result, const Palette& palette) {
  if (result.verdict == Verdict::Error)
    return fmt::format("{}: {}\n", verdict_word(result.verdict, palette), printable(result.reason));
  std::string text;
  for (const Finding& finding : result.findings)
    text += render_finding(*(finding.program ? finding.program : result.program), finding, !finding.accepted, palette);
  for (const Section& section : result.sections) text += render_section(*result.program, section, palette);
  if (!result.hardware || result.hardware->runs == 0) text += render_outcomes(result, palette);
  if (result.hardware) text += render_hardware(result, palette);
  text += fmt::format("{}: {}", verdict_word(result.verdict, palette), printable(result.file));
  if (!result.model.empty()) text += fmt::format(" (model {}, engine {})", printable(result.model), result.engine);
  text += "\n";
  const auto line = [&](std::string_view label, std::string_view what) {
    text += fmt::format("  {}: {}\n", label, printable(what));
  };
  if (!result.reason.empty()) line(result.verdict == Verdict::Unknown ? "why" : "not covered", result.reason);
  if (result.condition) line(condition_answer(result), result.program->litmus.value().condition_text);
  if (result.terminates) line("terminates", *result.terminates ? "always" : "not always");
  for (const std::string& note : result.notes) line("note", note);
  for (const std::string& assumption : result.assumptions) line("assumes", assumption);
  return text;
}

std::string render_line(const Result& result, const Palette& palette) {
  std::vector<std::string> remarks = remarks_on(result);
  if (result.hardware) remarks.push_back(hardware_remark(result));
  return fmt::format("{}  {}{}{}\n", verdict_word(result.verdict, palette, 8), printable(result.file),
                     remarks.empty() ? "" : ": ", printable(fmt::format("{}", fmt::join(remarks, ", "))));
}

std::string render_summary(const std::array<size_t, 4>& by_verdict, double seconds, const Palette& palette) {
  std::string text = "\n";
  size_t total = 0;
  for (unsigned verdict = 0; verdict < by_verdict.size(); ++verdict) {
    text += fmt::format("{}  {:>6}\n", verdict_word(Verdict(verdict), palette, 8), by_verdict[verdict]);
    total += by_verdict[verdict];
  }
  return text + fmt::format("{:<8}  {:>6}  in {:.2f} s\n", "total", total, seconds);
}

}  // namespace warpproof::cli
