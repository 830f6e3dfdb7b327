#include "cli/render/svg.hpp"

#include <fmt/format.h>

#include <cmath>
#include <complex>

#include "cli/render/escaping.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

constexpr double margin = 34, header = 62, box_height = 40, row_height = 74, gutter = 76, letter = 7.3, head = 8;
using Point = std::complex<double>;

std::string at(Point point) { return fmt::format("{:.0f} {:.0f}", point.real(), point.imag()); }

std::string text_at(Point point, std::string_view style, std::string_view text) {
  return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" class="{}">{}</text>)", point.real(), point.imag(), style,
                     xml_escaped(text));
}

class Canvas {
 public:
  explicit Canvas(const Drawing& drawing) : drawing_(drawing) {
    size_t longest = 12;
    for (const Drawing::Box& box : drawing.boxes)
      longest = std::max({longest, box.label.size(), box.detail.size() * 6 / 7});
    box_width_ = double(longest) * letter + 16;
    height_ = header + double(drawing.rows) * row_height;
  }

  std::string render(std::string_view style) const {
    const double width = left(drawing_.columns.size()) - gutter + margin;
    std::string svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" class="graph" role="img" aria-label="Execution graph" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}">{2})",
        std::max(width, 2 * margin), height_ + (drawing_.left_out ? 20 : 0), style);
    svg += headings();
    for (const bool highlights : {true, false})
      for (const Drawing::Arrow& each : drawing_.arrows)
        if (each.highlight == highlights) svg += arrow(each);
    for (const Drawing::Box& each : drawing_.boxes) svg += box(each);
    if (drawing_.left_out)
      svg += text_at({width / 2, height_ + 12}, "detail",
                     fmt::format("{} earlier events are left out", drawing_.left_out));
    return svg + "</svg>";
  }

 private:
  double left(size_t column) const { return margin + double(column) * (box_width_ + gutter); }
  Point centre(const Drawing::Box& box) const {
    return {left(box.column) + box_width_ / 2, header + double(box.row) * row_height + box_height / 2};
  }

  std::string headings() const {
    const auto& columns = drawing_.columns;
    std::string svg;
    for (size_t first = 0, end = 0; first < columns.size(); first = end) {
      while (end < columns.size() && columns[end].block == columns[first].block) ++end;
      if (columns[first].block.empty()) continue;
      const double x = left(first) - 28, width = left(end) - gutter + 28 - x;
      svg += fmt::format(R"(<rect class="block" x="{:.0f}" y="4" width="{:.0f}" height="{:.0f}" rx="10"/>)", x, width,
                         height_ - 12);
      svg += text_at({x + width / 2, 22}, "detail", columns[first].block);
    }
    for (size_t column = 0; column < columns.size(); ++column)
      svg += text_at({left(column) + box_width_ / 2, 46}, "thread", columns[column].thread);
    return svg;
  }

  std::string box(const Drawing::Box& box) const {
    const Point middle = centre(box);
    return fmt::format(
        R"(<g class="event" data-event="{}"><rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="6"/>{}{}</g>)",
        box.event, left(box.column), middle.imag() - box_height / 2, box_width_, box_height,
        text_at(middle + Point(0, -3), "label", box.label), text_at(middle + Point(0, 12), "detail", box.detail));
  }

  // A cubic curve. Between columns it leaves and enters at the sides, where no box is in its way.
  std::array<Point, 4> route(const Drawing::Box& from, const Drawing::Box& to) const {
    const Point a = centre(from), b = centre(to), side(box_width_ / 2, 0), down(0, box_height / 2);
    if (from.column == to.column) {
      const bool passes_a_box = std::ranges::any_of(drawing_.boxes, [&](const Drawing::Box& other) {
        return other.column == from.column && other.row > from.row && other.row < to.row;
      });
      if (from.row < to.row && !passes_a_box) return {a + down, a + down, b - 2.0 * down, b - down};
      const double way = from.row < to.row ? -1 : 1;
      return {a + way * side, a + way * (side + 30.0), b + way * (side + 30.0), b + way * side};
    }
    const double way = from.column < to.column ? 1 : -1;
    // The two directions use different heights, so that arrows each way stay apart.
    const Point start = a + way * side + Point(0, way * -7), end = b - way * side + Point(0, way * -7);
    const bool far = from.column + 1 < to.column || to.column + 1 < from.column;
    const Point lift(0, far && from.row == to.row ? way * -box_height : 0);
    return {start, start + way * gutter * 0.55 + lift, end - way * gutter * 0.55 + lift, end};
  }

  std::string arrow(const Drawing::Arrow& arrow) const {
    const auto [start, first, second, end] = route(drawing_.boxes[arrow.from], drawing_.boxes[arrow.to]);
    std::string svg = fmt::format(R"(<g class="{}" data-relation="{}" color="{}"><path d="M{}C{} {} {}"/>)",
                                  arrow.highlight ? "highlight" : "arrow", xml_escaped(arrow.relation),
                                  colour_of(arrow), at(start), at(first), at(second), at(end));
    if (arrow.highlight) return svg + "</g>";
    const Point back = (second - end) / std::abs(second - end) * head;
    if (arrow.relation != "barrier")
      svg += fmt::format(R"(<path class="head" d="M{}L{}L{}z"/>)", at(end), at(end + back * Point(1, 0.45)),
                         at(end + back * Point(1, -0.45)));
    if (arrow.relation == "po") return svg + "</g>";
    // Crossing arrows meet at their middles, so the name stands nearer the start.
    constexpr double t = 0.3, s = 1 - t;
    const Point name = s * s * s * start + 3 * s * s * t * first + 3 * s * t * t * second + t * t * t * end;
    return svg + text_at(name + Point(0, 3), "name", arrow.relation == "fence-order" ? "sc" : arrow.relation) + "</g>";
  }

  const Drawing& drawing_;
  double box_width_ = 0, height_ = 0;
};

}  // namespace

std::string render_svg(const Drawing& drawing) { return Canvas(drawing).render(""); }

std::string render_svg_file(const Drawing& drawing) {
  return Canvas(drawing).render(fmt::format("<style>{}</style>", built_in_file("cli/page/graph.css").value())) + "\n";
}

}  // namespace warpproof::cli
