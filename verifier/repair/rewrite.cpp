#include "verifier/repair/rewrite.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <map>
#include <ranges>
#include <set>

#include "verifier/support/files.hpp"

namespace warpproof::repair {

namespace {

constexpr std::string_view ptx_orders[] = {"weak", "relaxed", "acquire", "release", "acq_rel", "sc"},
                           ptx_scopes[] = {"cta", "cluster", "gpu", "sys"},
                           cuda_scopes[] = {"block", "cluster", "device", "system"},
                           proxies[] = {"", "surface", "texture", "constant", "alias"};
constexpr size_t none = std::string::npos;

std::vector<std::string> split(std::string_view text, const char* separator) {
  std::vector<std::string> parts;
  return boost::split(parts, text, boost::is_any_of(separator));
}

std::string c_order(Order order) {
  return "memory_order_" + std::string(order == Order::Sequential ? "seq_cst" : ptx_orders[unsigned(order)]);
}

std::string fence_text(const Program& program, const Change& change) {
  const auto [order, scope] = change.to;
  if (change.slot.fence_proxy != Proxy::Generic)
    return fmt::format("fence.proxy.{}", proxies[unsigned(change.slot.fence_proxy)]);
  if (dialect_of(program) == Dialect::X86) return "MFENCE";
  if (dialect_of(program) == Dialect::C) return "atomic_thread_fence(" + c_order(order) + ")";
  if (program.litmus || program.files[program.sites[change.slot.site].file].path.ends_with(".ptx"))
    return fmt::format("fence.{}.{}", ptx_orders[unsigned(order)], ptx_scopes[unsigned(scope)]);
  return fmt::format("cuda::atomic_thread_fence(cuda::{}, cuda::thread_scope_{})", c_order(order),
                     cuda_scopes[unsigned(scope)]);
}

std::string ptx_instruction(const std::string& written, Strength to) {
  const size_t end = std::min(written.find_first_of(" \t"), written.size());
  std::vector<std::string> parts = split(written.substr(0, end), ".");
  std::erase_if(parts, [](const std::string& part) {
    return std::ranges::count(ptx_orders, part) || std::ranges::count(ptx_scopes, part) || part == "volatile" ||
           part == "gl";
  });
  if (parts[0] == "membar") parts[0] = "fence";
  parts[0] += fmt::format(".{}.{}", ptx_orders[unsigned(to.order)], ptx_scopes[unsigned(to.scope)]);
  return fmt::format("{}{}", fmt::join(parts, "."), written.substr(end));
}

std::string c_statement(std::string written, const Change& change) {
  const std::string order = c_order(change.to.order);
  const auto word_end = [&](size_t start) {
    while (start < written.size() &&
           (std::isalnum(static_cast<unsigned char>(written[start])) || written[start] == '_'))
      ++start;
    return start;
  };
  if (change.slot.written.order == Order::Weak) {
    const size_t equals = written.find('=');
    if (change.slot.code == Opcode::Store && written.starts_with('*') && equals != none)
      return fmt::format("atomic_store_explicit({}, {}, {})", boost::trim_copy(written.substr(1, equals - 1)),
                         boost::trim_copy(written.substr(equals + 1)), order);
    const size_t star = written.rfind('*');
    if (star == none) return written;
    const size_t length = word_end(star + 1) - star;
    return written.replace(star, length,
                           fmt::format("atomic_load_explicit({}, {})", written.substr(star + 1, length - 1), order));
  }
  const size_t stated = written.find(c_order(change.slot.written.order));
  if (stated == none) return written;
  written.replace(stated, word_end(stated) - stated, order);
  if (const size_t failure = written.find("memory_order_", stated + 1);
      failure != none && written.find("compare_exchange") != none)
    written.replace(failure, word_end(failure) - failure,
                    change.to.order == Order::Sequential
                        ? order
                        : c_order(acquires(change.to.order) ? Order::Acquire : Order::Relaxed));
  if (const size_t scope = written.find("thread_scope_", stated); scope != none)
    written.replace(scope, word_end(scope) - scope,
                    fmt::format("thread_scope_{}", cuda_scopes[unsigned(change.to.scope)]));
  return written;
}

// New rows of the table, in which each thread's fences stand as high as they can.
std::string table_rows(const Program& program, const std::vector<Change>& fences) {
  std::vector<std::vector<std::string>> rows;
  std::vector<size_t> heights(program.routines.size());
  for (const Change& fence : fences) {
    const size_t thread =
        std::ranges::find_if(program.routines,
                             [&](const Routine& routine) {
                               return std::ranges::count(routine.code, fence.slot.site, &Instruction::site) > 0;
                             }) -
        program.routines.begin();
    if (heights[thread] == rows.size()) rows.emplace_back(heights.size());
    rows[heights[thread]++][thread] = fence_text(program, fence);
  }
  std::string text;
  for (const std::vector<std::string>& cells : rows) text += fmt::format("\n {} ;", fmt::join(cells, " | "));
  return text;
}

// Lines up the columns of the table, which is every line from the headings on that has a cell for each thread.
std::string aligned(const std::string& text, size_t threads) {
  std::vector<std::string> lines = split(text, "\n");
  std::map<size_t, std::vector<std::string>> rows;
  std::vector<size_t> widths(threads);
  for (size_t line = 0; line < lines.size(); ++line) {
    const std::string row = boost::trim_copy(lines[line]);
    if (row.empty() || row.find(';') != row.size() - 1) continue;
    std::vector<std::string> cells = split(row.substr(0, row.size() - 1), "|");
    if (cells.size() != threads || (rows.empty() && !(row.starts_with("P0") && row.find(':') == none))) continue;
    for (size_t i = 0; i < threads; ++i) boost::trim(cells[i]), widths[i] = std::max(widths[i], cells[i].size());
    rows[line] = std::move(cells);
  }
  for (auto& [line, cells] : rows) {
    for (size_t i = 0; i < threads; ++i) cells[i].resize(widths[i], ' ');
    lines[line] = fmt::format(" {} ;", fmt::join(cells, " | "));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string code_on(std::string_view text, uint32_t line) {
  const std::string_view whole = line_of(text, line);
  return boost::trim_copy(std::string(whole.substr(0, whole.find("//"))));
}

// Whether a statement put before `line` runs between the same two statements, and captures no `if`.
bool is_between_statements(std::string_view text, uint32_t line) {
  uint32_t above = line - 1;
  while (above > 1 && code_on(text, above).empty()) --above;
  const std::string previous = code_on(text, above), next = code_on(text, line);
  return !previous.empty() && std::string_view(";{}").find(previous.back()) != none && !next.starts_with("else") &&
         std::ranges::count(previous, '(') <= std::ranges::count(previous, ')');
}

}  // namespace

size_t offset_of(std::string_view text, const Site& site) {
  const char* line = line_of(text, site.line).data();
  return line ? size_t(line - text.data()) + site.column - 1 : text.size();
}

std::string describe(const Program& program, const Change& change) {
  const auto& [slot, to] = change;
  const std::string_view what = slot.code == Opcode::Load    ? "load"
                                : slot.code == Opcode::Store ? "store"
                                : slot.code == Opcode::Fence ? "fence"
                                                             : "atomic";
  if (slot.is_gap())
    return fmt::format("add {} {} this {}", fence_text(program, change),
                       slot.position == Slot::Before ? "before" : "after", what);
  if (to.order == Order::Weak) return "remove this fence";
  const bool is_cuda = !program.litmus && !program.files[program.sites[slot.site].file].path.ends_with(".ptx");
  const bool is_c = dialect_of(program) == Dialect::C;
  const std::string scope = is_cuda || is_c ? fmt::format("thread_scope_{}", cuda_scopes[unsigned(to.scope)])
                                            : fmt::format(".{}", ptx_scopes[unsigned(to.scope)]);
  if (to.order == slot.written.order) return fmt::format("widen this {}'s scope to {}", what, scope);
  const std::string order = is_cuda || is_c ? c_order(to.order) : fmt::format(".{}", ptx_orders[unsigned(to.order)]);
  const bool was_plain = slot.written.order == Order::Weak;
  const bool names_scope =
      is_c ? !was_plain && to.scope != slot.written.scope : was_plain || to.scope != slot.written.scope;
  return fmt::format("make this {} {}{}{}", what, was_plain ? "atomic, with " : "", order,
                     names_scope ? " and " + scope : "");
}

std::string rewrite_litmus(const Program& program, const std::vector<Change>& changes) {
  std::string text = program.files[0].text;
  const bool is_c = dialect_of(program) == Dialect::C;
  // From the end of the file backwards, so that the offsets still to come stay true.
  struct Edit {
    size_t length = 0;
    std::string text;
  };
  std::map<size_t, Edit, std::greater<>> edits;
  std::map<size_t, std::vector<Change>> fences_after_row;
  for (const Change& change : changes) {
    const Site& site = program.sites[change.slot.site];
    const size_t start = offset_of(text, site);
    if (change.slot.is_gap()) {
      const std::string indent(line_of(text, site.line).find_first_not_of(" \t"), ' ');
      const size_t end = text.find_first_of(is_c ? ";{" : ";", start + site.length) + 1;
      if (is_c) edits[end].text += "\n" + indent + fence_text(program, change) + ";";
      else fences_after_row[end].push_back(change);
      continue;
    }
    Edit& edit = edits[start];
    if (edit.length == 0) edit.text += text.substr(start, edit.length = site.length);
    edit.text = is_c ? c_statement(edit.text, change) : ptx_instruction(edit.text, change.to);
  }
  for (const auto& [end, fences] : fences_after_row) edits[end].text.insert(0, table_rows(program, fences));
  for (const auto& [start, edit] : edits) text.replace(start, edit.length, edit.text);
  return is_c ? text : aligned(text, program.routines.size());
}

std::vector<NewLine> as_fence_calls(const Program& program, uint32_t file, const std::vector<Change>& changes) {
  const std::string& text = program.files[file].text;
  std::set<NewLine> lines;
  for (const auto& [slot, to] : changes) {
    const Site& site = program.sites[slot.site];
    const Strength from = slot.strength();
    if (site.file != file || (!slot.is_gap() && (from.order == Order::Weak || to.scope > from.scope))) return {};
    const std::string_view line = line_of(text, site.line);
    const std::string call = fmt::format("{}__threadfence{}();", line.substr(0, line.find_first_not_of(" \t")),
                                         to.scope == Scope::Block    ? "_block"
                                         : to.scope == Scope::System ? "_system"
                                                                     : "");
    if (slot.is_gap() ? slot.position == Slot::Before : releases(to.order) && !releases(from.order))
      lines.insert({site.line, call});
    if (slot.is_gap() ? slot.position == Slot::After : acquires(to.order) && !acquires(from.order))
      lines.insert({site.line + 1, call});
  }
  if (!std::ranges::all_of(lines, [&](const NewLine& line) { return is_between_statements(text, line.before); }))
    return {};
  return {lines.begin(), lines.end()};
}

std::string with_lines(std::string text, const std::vector<NewLine>& lines) {
  for (const NewLine& line : std::views::reverse(lines))
    text.insert(offset_of(text, {0, line.before, 1}), line.text + "\n");
  return text;
}

}  // namespace warpproof::repair
