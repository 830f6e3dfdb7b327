#include "cli/render/diagnostic.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

constexpr size_t max_places = 4, max_steps = 60, max_table_width = 150;

// From the site's column to the end of the statement, or of the brackets that it stands in.
size_t statement_length(std::string_view rest) {
  int depth = 0;
  for (size_t i = 0; i < rest.size(); ++i) {
    depth += int(rest[i] == '(' || rest[i] == '[') - int(rest[i] == ')' || rest[i] == ']');
    if (depth < 0 || (depth == 0 && (rest[i] == ';' || rest[i] == '{')) || rest.substr(i, 2) == "//")
      return rest.find_last_not_of(' ', i - 1) + 1;
  }
  return rest.size();
}

// Bytes that continue a UTF-8 character take no column.
size_t columns(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

struct Column {
  uint32_t thread;
  size_t width;
};

std::vector<Column> columns_of(const Witness& witness) {
  std::vector<Column> all;
  for (const Step& step : witness.steps) {
    auto column = std::ranges::find(all, step.thread, &Column::thread);
    if (column == all.end()) column = all.insert(column, {step.thread, witness.threads[step.thread].size()});
    column->width = std::max(column->width, step.text.size());
  }
  std::ranges::sort(all, {}, &Column::thread);
  return all;
}

}  // namespace

std::string render_place(const Program& program, const Annotation& place, const Palette& palette) {
  const Site& site = program.sites[place.site];
  const std::string line = printable(line_of(program.files[site.file].text, site.line));
  if (line.empty())
    return fmt::format("  {} {}: {}\n", palette(Palette::Blue, "-->"), printable(program.files[site.file].path),
                       printable(place.text));
  const size_t start = std::min(site.column ? site.column - 1 : line.find_first_not_of(' '), line.size() - 1);
  const std::string_view rest = std::string_view(line).substr(start);
  const size_t length =
      std::max<size_t>(1, columns(rest.substr(0, site.length ? site.length : statement_length(rest))));
  const std::string number = std::to_string(site.line), margin(number.size(), ' ');
  return fmt::format("{}{} {}:{}\n{} {}\n{} {}{} {}\n", margin, palette(Palette::Blue, "-->"),
                     printable(program.where(place.site)), start + 1, palette(Palette::Blue, number + " |"), line,
                     palette(Palette::Blue, margin + " |"), std::string(columns(line.substr(0, start)), ' '),
                     palette(Palette::Red, std::string(length, '^')), printable(place.text));
}

std::string render_trace(const Program& program, const Witness& witness, const Palette& palette) {
  const std::vector<Column> table = columns_of(witness);
  size_t total = 0, widest_name = 0;
  for (const Column& column : table)
    total += column.width + 2, widest_name = std::max(widest_name, witness.threads[column.thread].size());
  const bool fits = total <= max_table_width;
  const auto row = [&](std::string_view label, const auto& cell) {
    std::string text = fmt::format("  {:>4}", label);
    for (const Column& column : table) text += fmt::format("  {:<{}}", cell(column.thread), column.width);
    return boost::trim_right_copy(text);
  };
  std::string text = palette(Palette::Bold, fits ? row("line", [&](uint32_t thread) { return witness.threads[thread]; })
                                                 : "  line  thread") +
                     "\n";
  const size_t count = witness.steps.size();
  for (size_t index = 0; index < count; ++index) {
    const Step& step = witness.steps[index];
    if (index == witness.cycle_start)
      text += palette(Palette::Yellow, "        the steps below repeat for ever") + "\n";
    if (count > max_steps && index == max_steps / 3)
      text += fmt::format("        ({} steps left out; --json has them all)\n", count - max_steps);
    if (count > max_steps && index >= max_steps / 3 && index < count - (max_steps - max_steps / 3)) continue;
    const std::string line = std::to_string(program.sites[step.site].line);
    text += printable(
                fits ? row(line, [&](uint32_t thread) { return thread == step.thread ? step.text : ""; })
                     : fmt::format("  {:>4}  {:<{}}  {}", line, witness.threads[step.thread], widest_name, step.text)) +
            "\n";
  }
  return text;
}

std::string render_finding(const Program& program, const Finding& finding, bool is_fault, const Palette& palette) {
  std::string text = palette(is_fault ? Palette::Red : Palette::Yellow,
                             fmt::format("{}[{}]", is_fault ? "error" : "note", name_of(finding.kind)));
  text += palette(Palette::Bold, ": " + finding.message) + "\n";
  for (size_t i = 0; i < std::min(finding.places.size(), max_places); ++i)
    text += render_place(program, finding.places[i], palette);
  if (finding.places.size() > max_places) text += fmt::format("  (and {} more)\n", finding.places.size() - max_places);
  if (!finding.help.empty()) text += fmt::format("  {} {}\n", palette(Palette::Bold, "help:"), printable(finding.help));
  if (is_fault && finding.witness && !finding.witness->steps.empty())
    text += "\n" + render_trace(program, *finding.witness, palette);
  return text + "\n";
}

}  // namespace warpproof::cli
