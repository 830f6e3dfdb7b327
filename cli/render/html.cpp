// The page is cli/page/ with the results as data. Each test's details are a line of their own, in
// packs of a few dozen, which the page unpacks and parses only when that test is opened.
#include <fmt/format.h>

#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "cli/render/documents.hpp"
#include "cli/render/dot.hpp"
#include "cli/render/packing.hpp"
#include "cli/render/svg.hpp"
#include "cli/render/text.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

using Json = nlohmann::json;

// In a larger suite the graphs go without their DOT form, which would add a third to the page.
constexpr size_t max_tests_with_dot = 200;
// Later packs are compressed, to about a thirtieth.
constexpr size_t pack_bytes = 256 << 10, plain_packs = 32;

// With no '<' in it, the text cannot end the script element that holds it.
std::string embeddable(const Json& json) {
  return boost::replace_all_copy(json.dump(-1, ' ', false, Json::error_handler_t::replace), "<", "\\u003c");
}

// What the step's events read and write.
Json changes_in_graph(const Witness& witness, const Step& step) {
  Json changes = Json::array();
  const std::vector<Event>& events = witness.graph.events;
  for (uint32_t event = step.event; event < events.size() && events[event].is_access(); ++event) {
    const std::string& label = witness.event_labels[event];
    const size_t name = label.find(' ') + 1, equals = label.rfind(" = ");
    const std::string location = label.substr(name, equals - name);
    const bool reads = events[event].kind == EventKind::Read;
    changes.push_back(
        {reads ? witness.threads[step.thread] + ": read from " + location : location, label.substr(equals + 3)});
    if (!reads || !events[event].atomic) break;
  }
  return changes;
}

class Details {
 public:
  Details(const Result& result, bool with_dot) : result_(result), with_dot_(with_dot) {}

  Json render() && {
    Json json{{"file", result_.file},
              {"verdict", name_of(result_.verdict)},
              {"facts", facts()},
              {"parts", Json::array()},
              {"outcomes", Json::array()}};
    for (const Finding& finding : result_.findings) json["parts"].push_back(part(finding));
    for (const Section& section : result_.sections) json["parts"].push_back(part(section));
    for (const Outcome& outcome : result_.outcomes) json["outcomes"].push_back(row(outcome));
    if (result_.hardware) json["hardware"] = hardware(*result_.hardware);
    if (result_.program && !result_.program->files.empty()) file_index(result_.program->files[0]);
    json["sources"] = std::move(sources_);
    return json;
  }

 private:
  Json facts() const {
    Json list = Json::array();
    const auto add = [&](const std::string& name, const std::string& text) {
      if (!name.empty() && !text.empty()) list.push_back(Json::array({name, text}));
    };
    if (result_.condition) add(condition_answer(result_), result_.program->litmus.value().condition_text);
    add(result_.verdict >= Verdict::Unknown ? "why" : "not covered", result_.reason);
    if (result_.terminates) add("terminates", *result_.terminates ? "always" : "not always");
    if (!result_.model.empty()) add("checked", "model " + result_.model + ", engine " + result_.engine);
    for (const std::string& note : result_.notes) add("note", note);
    for (const std::string& assumption : result_.assumptions) add("assumes", assumption);
    return list;
  }

  size_t file_index(const SourceFile& file) {
    for (size_t index = 0; index < sources_.size(); ++index)
      if (sources_[index]["path"] == file.path) return index;
    sources_.push_back({{"path", file.path}, {"text", file.text}});
    return sources_.size() - 1;
  }

  Json place(const Program& program, uint32_t site, const std::string& text) {
    const Site& at = program.sites[site];
    return {{"at", {file_index(program.files[at.file]), at.line, at.column, at.length}}, {"text", text}};
  }

  Json places(const Program& program, const std::vector<Annotation>& annotations) {
    Json list = Json::array();
    for (const Annotation& annotation : annotations) list.push_back(place(program, annotation.site, annotation.text));
    return list;
  }

  Json execution(const Program& program, const Witness& witness) {
    Json json{{"threads", witness.threads}, {"steps", Json::array()}, {"initially", Json::array()}};
    for (const Step& step : witness.steps) {
      Json entry = place(program, step.site, step.text);
      entry.update({{"thread", step.thread}, {"event", step.event}, {"changes", changes_in_graph(witness, step)}});
      for (const auto& [name, value] : step.changes) entry["changes"].push_back(Json::array({name, value}));

      json["steps"].push_back(std::move(entry));
    }
    for (uint32_t event = 0; event < witness.graph.events.size(); ++event)
      if (witness.graph.events[event].is_initial())
        json["initially"].push_back(changes_in_graph(witness, {.event = event})[0]);
    if (witness.cycle_start) json["cycleStart"] = *witness.cycle_start;
    if (const Drawing drawing = draw(program, witness); !drawing.boxes.empty()) {
      json["svg"] = render_svg(drawing);
      if (with_dot_) json["dot"] = render_dot(drawing);
    }
    return json;
  }

  Json part(const Finding& finding) {
    const Program& program = *(finding.program ? finding.program : result_.program);
    Json json{{"title", finding.message}, {"kind", name_of(finding.kind)}, {"accepted", finding.accepted}};
    json["paragraphs"].push_back({{"text", ""}, {"places", places(program, finding.places)}});
    if (!finding.help.empty())
      json["paragraphs"].push_back({{"text", "Help: " + finding.help}, {"places", Json::array()}});
    if (finding.witness) json["execution"] = execution(program, *finding.witness);
    return json;
  }

  Json part(const Section& section) {
    Json json{{"title", section.title}, {"paragraphs", Json::array()}};
    for (const auto& [text, annotations, verbatim] : section.paragraphs)
      json["paragraphs"].push_back(
          {{"text", text}, {"places", places(*result_.program, annotations)}, {"verbatim", verbatim}});
    if (section.witness) json["execution"] = execution(*result_.program, *section.witness);
    return json;
  }

  Json row(const Outcome& outcome) const {
    Json json{{"text", outcome.text},
              {"hit", outcome.hit},
              {"model", !outcome.allowed   ? "unjudged"
                        : *outcome.allowed ? "allowed"
                                           : "forbidden"}};
    if (result_.hardware && result_.hardware->sightings.contains(outcome.text))
      json["seen"] = result_.hardware->sightings.at(outcome.text).counts;
    return json;
  }

  static Json hardware(const Hardware& hardware) {
    Json json{{"device", hardware.device},       {"skipped", hardware.skipped},
              {"fault", hardware.fault},         {"runs", hardware.runs},
              {"abandoned", hardware.abandoned}, {"contradicts", hardware.contradicts_model}};
    for (size_t schedule = 0; schedule < schedule_names.size(); ++schedule)
      json["schedules"].push_back({{"name", schedule_names[schedule]}, {"runs", hardware.efforts[schedule].runs}});
    if (hardware.runs) json["unseenBound"] = hardware.unseen_bound();
    return json;
  }

  const Result& result_;
  bool with_dot_;
  Json sources_ = Json::array();
};

Json summary(const Result& result) {
  std::vector<std::string> remarks = remarks_on(result);
  if (result.hardware && result.hardware->contradicts_model) remarks.emplace_back("the GPU contradicts the model");
  Json json{{"file", result.file},
            {"verdict", name_of(result.verdict)},
            {"remarks", boost::join(remarks, ", ")},
            {"outcomes", result.outcomes.size()},
            {"seconds", result.seconds}};
  if (result.hardware && result.hardware->runs)
    json.update({{"runs", result.hardware->runs}, {"hits", result.hardware->hits}});
  return json;
}

class Page final : public Document {
 public:
  explicit Page(size_t expected_tests) : with_dot_(expected_tests <= max_tests_with_dot) {}

  void add(const Result& result, int /*status*/) override {
    const std::string row = embeddable(summary(result)), details = embeddable(Details(result, with_dot_).render());
    std::unique_lock lock(mutex_);
    rows_.append(tests_++ ? "," : "").append(row);
    if (pack_.append(details).append("\n").size() >= pack_bytes) close_pack(std::move(lock));
  }

  // One pass over the frame, so that nothing in a test is ever taken for a placeholder.
  void write(const Write& out) override {
    if (!pack_.empty()) close_pack(std::unique_lock(mutex_));
    std::string_view frame = built_in_file("cli/page/page.html").value();
    for (size_t open = frame.find("{{"); open != std::string_view::npos; open = frame.find("{{")) {
      const size_t close = frame.find("}}", open);
      const std::string name(frame.substr(open + 2, close - open - 2));
      out(frame.substr(0, open));
      if (name == "index") index_.replay(out);
      else if (name == "details") details_.replay(out);
      else out(built_in_file("cli/page/" + name).value());
      frame.remove_prefix(close + 2);
    }
    out(frame);
  }

 private:
  void close_pack(std::unique_lock<std::mutex> lock) {
    const bool plain = index_.add(std::exchange(rows_, {})) < plain_packs;
    const size_t end = tests_, first = std::exchange(first_in_pack_, end);
    const std::string lines = std::exchange(pack_, {});
    lock.unlock();
    details_.add(fmt::format(R"(<script class="details" type="{}" data-first="{}" data-end="{}">{}</script>)",
                             plain ? "application/x-ndjson" : "application/octet-stream", first, end,
                             plain ? lines : packed(lines)));
  }

  bool with_dot_;
  Spool index_, details_;
  std::mutex mutex_;  // for all that follows
  size_t tests_ = 0, first_in_pack_ = 0;
  std::string rows_, pack_;
};

}  // namespace

std::unique_ptr<Document> make_page(size_t expected_tests) { return std::make_unique<Page>(expected_tests); }

}  // namespace warpproof::cli
