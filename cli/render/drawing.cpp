#include "cli/render/drawing.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace warpproof::cli {

namespace {

constexpr size_t max_boxes = 200;

bool is_second_half(const Graph& graph, uint32_t event) {
  return graph.events[event].atomic && graph.events[event].kind == EventKind::Write && event > 0 &&
         graph.events[event - 1].atomic && graph.events[event - 1].kind == EventKind::Read;
}

// The pairs of an order with nothing between them.
Relation immediate(Relation order) {
  Relation longer;
  longer.compose(order, order);
  order.subtract(longer);
  return order;
}

class Layout {
 public:
  Layout(const Program& program, const Witness& witness)
      : program_(program), witness_(witness), graph_(witness.graph) {}

  Drawing draw() && {
    const std::vector<uint32_t> events = events_to_draw();
    add_columns(events);
    sources_.invert(graph_[Choice::ReadsFrom]);
    for (const uint32_t event : events) add_box(event);
    for (const auto& [name, pairs] : witness_.highlights) add_arrows(pairs, name, true);
    add_communication();
    return std::move(drawing_);
  }

 private:
  uint32_t first_half(uint32_t event) const { return event - is_second_half(graph_, event); }

  // In the order of the steps, where there are any. An initial value is drawn only if it is pointed at.
  std::vector<uint32_t> events_to_draw() {
    std::set<uint32_t> highlighted, listed;
    for (const auto& [name, pairs] : witness_.highlights)
      pairs.for_each([&](uint32_t a, uint32_t b) { highlighted.insert({first_half(a), first_half(b)}); });
    std::vector<uint32_t> events;
    const auto list = [&](uint32_t event) {
      if (graph_.present.has(event) && (!graph_.events[event].is_initial() || highlighted.contains(event)) &&
          listed.insert(first_half(event)).second)
        events.push_back(first_half(event));
    };
    for (const Step& step : witness_.steps)
      if (step.event < graph_.events.size()) list(step.event);
    for (uint32_t event = 0; event < graph_.events.size(); ++event) list(event);
    size_t later = events.size();
    drawing_.left_out =
        std::erase_if(events, [&](uint32_t event) { return later-- > max_boxes && !highlighted.contains(event); });
    return events;
  }

  std::string block_name(uint32_t thread) const {
    if (thread == no_thread) return "";
    const std::string& name = witness_.threads[thread];
    if (!program_.litmus) return name.substr(0, name.find(" thread") == std::string::npos ? 0 : name.find(" thread"));
    if (graph_.dialect != Dialect::Ptx) return "";
    const Placement& at = graph_.threads[thread];
    const bool one_gpu =
        std::ranges::all_of(graph_.threads, [&](const Placement& other) { return other.gpu == at.gpu; });
    return fmt::format("block {}{}", at.block & 255, one_gpu ? "" : fmt::format(" on GPU {}", at.gpu));
  }

  void add_columns(const std::vector<uint32_t>& events) {
    std::set<std::pair<int64_t, uint32_t>> threads;
    for (const uint32_t event : events) {
      const uint32_t thread = graph_.events[event].thread;
      threads.emplace(thread == no_thread ? -1 : int64_t(graph_.threads[thread].block), thread);
    }
    for (const auto& [block, thread] : threads) {
      column_of_[thread] = drawing_.columns.size();
      const std::string name = thread == no_thread ? "memory" : witness_.threads[thread], group = block_name(thread);
      drawing_.columns.push_back(
          {!group.empty() && name.starts_with(group) ? name.substr(group.size() + 1) : name, group});
    }
  }

  void add_box(uint32_t event) {
    const Event& at = graph_.events[event];
    Drawing::Box box{column_of_[at.thread], 0, witness_.event_labels[event], "", event};
    if (const auto above = last_in_column_.find(box.column); above != last_in_column_.end()) {
      box.row = drawing_.boxes[above->second].row + 1;
      if (!at.is_initial()) drawing_.arrows.push_back({above->second, drawing_.boxes.size(), "po"});
    }
    // A long run reads best with time going down; a litmus test, with its rows as written.
    sources_.for_each_successor(event, [&](uint32_t write) {
      if (const auto source = box_of_.find(first_half(write)); source != box_of_.end() && !program_.litmus)
        box.row = std::max(box.row, drawing_.boxes[source->second].row + 1);
    });
    Access access = at.access;
    if (event + 1 < graph_.events.size() && is_second_half(graph_, event + 1)) {
      const std::string& written = witness_.event_labels[event + 1];
      box.label =
          fmt::format("atomic{} \u2192{}", box.label.substr(box.label.find(' ')), written.substr(written.rfind(' ')));
      if (const Order order = graph_.events[event + 1].access.order; order == Order::Release)
        access.order = acquires(access.order) ? Order::AcquireRelease : order;
    }
    if (!at.is_initial()) box.detail = fmt::format("line {}", program_.sites[at.site].line);
    if (!at.is_initial() && at.is_access() && graph_.dialect != Dialect::X86)
      box.detail += ", " + show_ordering(access);
    drawing_.rows = std::max(drawing_.rows, box.row + 1);
    last_in_column_[box.column] = box_of_[event] = drawing_.boxes.size();
    drawing_.boxes.push_back(std::move(box));
  }

  void add_arrows(const Relation& pairs, const std::string& name, bool highlight = false) {
    pairs.for_each([&](uint32_t a, uint32_t b) {
      const auto from = box_of_.find(first_half(a)), to = box_of_.find(first_half(b));
      if (from == box_of_.end() || to == box_of_.end() || from == to) return;
      // Between two atomics, or along one thread, a second arrow would repeat the first.
      const bool follows_po = graph_.events[a].thread == graph_.events[b].thread && a < b;
      if (highlight || (!follows_po && drawn_.emplace(from->second, to->second).second))
        drawing_.arrows.push_back({from->second, to->second, name, highlight});
    });
  }

  void add_communication() {
    const Relation next_write = immediate(graph_[Choice::Coherence]);
    Relation overwritten;
    overwritten.compose(sources_, next_write);
    // A highlighted edge keeps its own name, even where shorter edges imply it.
    Relation stressed(graph_.events.size()), from_reads;
    for (const auto& [name, pairs] : witness_.highlights) stressed.unite(pairs);
    from_reads.compose(sources_, graph_[Choice::Coherence]);
    const auto with_stressed = [&](Relation shown, Relation whole) {
      whole.intersect(stressed);
      shown.unite(whole);
      return shown;
    };
    add_arrows(graph_[Choice::ReadsFrom], "rf");
    add_arrows(with_stressed(next_write, graph_[Choice::Coherence]), "co");
    add_arrows(with_stressed(overwritten, from_reads), "fr");
    add_arrows(with_stressed(immediate(graph_[Choice::FenceOrder]), graph_[Choice::FenceOrder]), "fence-order");
    Relation neighbours(graph_.events.size());
    graph_[Choice::Barrier].for_each([&](uint32_t a, uint32_t b) {
      const auto from = column_of_.find(graph_.events[a].thread), to = column_of_.find(graph_.events[b].thread);
      if (from != column_of_.end() && to != column_of_.end() && from->second + 1 == to->second) neighbours.add(a, b);
    });
    add_arrows(with_stressed(neighbours, graph_[Choice::Barrier]), "barrier");
  }

  const Program& program_;
  const Witness& witness_;
  const Graph& graph_;
  Drawing drawing_;
  Relation sources_;
  std::map<uint32_t, size_t> column_of_, box_of_;
  std::map<size_t, size_t> last_in_column_;
  std::set<std::pair<size_t, size_t>> drawn_;
};

}  // namespace

Drawing draw(const Program& program, const Witness& witness) { return Layout(program, witness).draw(); }

std::string_view colour_of(const Drawing::Arrow& arrow) {
  static const std::map<std::string_view, std::string_view> colours{
      {"po", "#848d97"},          {"rf", "#1f9d61"},      {"co", "#3b82f6"},  {"fr", "#d9730d"},
      {"fence-order", "#a465f0"}, {"barrier", "#14a3b0"}, {"race", "#ef4452"}};
  const auto colour = colours.find(arrow.relation);
  return colour == colours.end() ? "#eab308" : colour->second;
}

}  // namespace warpproof::cli
