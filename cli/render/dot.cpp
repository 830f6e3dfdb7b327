#include "cli/render/dot.hpp"

#include <fmt/format.h>

#include "cli/render/escaping.hpp"

namespace warpproof::cli {

namespace {

// Graphviz reads both backslash escapes and character entities in a label.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : well_formed(text))
    safe += c == '&' ? "&amp;" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return safe;
}

std::string thread_cluster(const Drawing& drawing, size_t column) {
  std::string dot = fmt::format("    subgraph cluster_thread{} {{\n      label=\"{}\"; peripheries=0;\n", column,
                                escaped(drawing.columns[column].thread));
  for (size_t box = 0; box < drawing.boxes.size(); ++box)
    if (drawing.boxes[box].column == column)
      dot += fmt::format("      e{} [label=\"{}\\n{}\"];\n", box, escaped(drawing.boxes[box].label),
                         escaped(drawing.boxes[box].detail));
  return dot + "    }\n";
}

}  // namespace

std::string render_dot(const Drawing& drawing) {
  std::string dot = "digraph execution {\n  nodesep=0.8;\n  node [shape=box, style=rounded];\n";
  if (drawing.left_out) dot += fmt::format("  label=\"{} earlier events are left out\";\n", drawing.left_out);
  for (size_t first = 0, end = 0; first < drawing.columns.size(); first = end) {
    const std::string& block = drawing.columns[first].block;
    dot += fmt::format("  subgraph cluster_block{} {{\n    label=\"{}\"; peripheries={:d};\n", first, escaped(block),
                       !block.empty());
    for (; end < drawing.columns.size() && drawing.columns[end].block == block; ++end)
      dot += thread_cluster(drawing, end);
    dot += "  }\n";
  }
  for (const Drawing::Arrow& arrow : drawing.arrows) {
    const auto parallel = [&](const Drawing::Arrow& other) {
      return other.highlight != arrow.highlight && other.from == arrow.from && other.to == arrow.to;
    };
    const bool has_twin = std::ranges::any_of(drawing.arrows, parallel);
    if (arrow.highlight && has_twin && arrow.relation != "race") continue;
    dot += fmt::format("  e{} -> e{} [label=\"{}\", color=\"{}\"{}{}];\n", arrow.from, arrow.to,
                       escaped(arrow.relation), colour_of(arrow), arrow.relation == "po" ? "" : ", constraint=false",
                       arrow.highlight || has_twin ? ", penwidth=3" : "");
  }
  return dot + "}\n";
}

}  // namespace warpproof::cli
