#include "cli/render/json.hpp"

#include <nlohmann/json.hpp>

#include "verifier/support/errors.hpp"

namespace warpproof::cli {

namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<const char*, 3> dialect_names{"PTX", "C", "X86"};
constexpr std::array<const char*, 3> outcome_lists{"outcomes", "forbidden_outcomes", "unjudged_outcomes"};
constexpr std::pair<const char*, std::string Hardware::*> hardware_texts[] = {
    {"skipped", &Hardware::skipped},   {"fault", &Hardware::fault},   {"failure", &Hardware::failure},
    {"device", &Hardware::device},     {"driver", &Hardware::driver}, {"compiler", &Hardware::compiler},
    {"settings", &Hardware::settings}, {"test", &Hardware::test},     {"campaign", &Hardware::campaign}};

Json or_null(std::optional<bool> answer) { return answer ? Json(*answer) : Json(); }

Json to_json(const Program& program, const Annotation& place) {
  const Site& site = program.sites[place.site];
  return {{"file", program.files[site.file].path}, {"line", site.line}, {"column", site.column}, {"text", place.text}};
}

Json to_json(const Program& program, const Finding& finding) {
  Json json{{"kind", name_of(finding.kind)}, {"message", finding.message}, {"places", Json::array()}};
  for (const Annotation& place : finding.places) json["places"].push_back(to_json(program, place));
  if (finding.accepted) json["accepted"] = true;
  if (!finding.help.empty()) json["help"] = finding.help;
  if (!finding.witness) return json;
  Json& trace = json["trace"] = Json::array();
  for (const Step& step : finding.witness->steps)
    trace.push_back({{"thread", finding.witness->threads[step.thread]},
                     {"line", program.sites[step.site].line},
                     {"text", step.text}});
  if (finding.witness->cycle_start) json["cycle_start"] = *finding.witness->cycle_start;
  return json;
}

Json to_json(const Hardware& hardware) {
  Json json{{"runs", hardware.runs},           {"seconds", hardware.seconds},
            {"hits", hardware.hits},           {"natural_hits", hardware.natural_hits},
            {"abandoned", hardware.abandoned}, {"contradicts_model", hardware.contradicts_model}};
  for (const auto& [name, text] : hardware_texts)
    if (!(hardware.*text).empty()) json[name] = hardware.*text;
  if (hardware.device.empty()) return json;
  json.update({{"version", WARPPROOF_VERSION},
               {"seed", hardware.seed},
               {"finished", hardware.finished},
               {"discarded", hardware.discarded},
               {"unlisted", hardware.unlisted},
               {"unseen_bound", hardware.unseen_bound()},
               {"schedules", Json::object()}});
  for (size_t schedule = 0; schedule < schedule_names.size(); ++schedule)
    if (const auto& [runs, seconds] = hardware.efforts[schedule]; runs)
      json["schedules"][schedule_names[schedule]] = {{"runs", runs}, {"seconds", seconds}};
  return json;
}

Json to_json(const Outcome& outcome, const std::optional<Hardware>& hardware) {
  Json json{{"state", outcome.text}, {"hit", outcome.hit}};
  if (!hardware) return json;
  json["seen"] = outcome.seen;
  if (const auto sighting = hardware->sightings.find(outcome.text); sighting != hardware->sightings.end())
    for (size_t schedule = 0; schedule < schedule_names.size(); ++schedule)
      if (const uint64_t count = sighting->second.counts[schedule]) json[schedule_names[schedule]] = count;
  return json;
}

Json to_json(const Result& result) {
  Json json{{"format", result_format_version}, {"file", result.file}, {"verdict", name_of(result.verdict)}};
  if (!result.reason.empty()) json["reason"] = result.reason;
  if (result.internal_error) json["internal_error"] = true;
  json["findings"] = Json::array();
  for (const Finding& finding : result.findings)
    json["findings"].push_back(to_json(*(finding.program ? finding.program : result.program), finding));
  json["terminates"] = or_null(result.terminates);
  json["condition"] = or_null(result.condition);
  if (result.program && result.program->litmus) {
    json["dialect"] = dialect_names[unsigned(result.program->litmus->dialect)];
    json["condition_text"] = result.program->litmus->condition_text;
  }
  json["outcomes"] = Json::array();
  for (const Outcome& outcome : result.outcomes)
    json[outcome_lists[outcome.allowed == true       ? 0
                       : outcome.allowed.has_value() ? 1
                                                     : 2]]
        .push_back(to_json(outcome, result.hardware));
  json["outcomes_complete"] = result.outcomes_complete;
  json["assumptions"] = result.assumptions;
  json["notes"] = result.notes;
  for (const Section& section : result.sections) {
    Json entry{{"title", section.title}, {"paragraphs", Json::array()}};
    for (const Section::Paragraph& paragraph : section.paragraphs) {
      entry["paragraphs"].push_back({{"text", paragraph.text}, {"places", Json::array()}});
      for (const Annotation& place : paragraph.places)
        entry["paragraphs"].back()["places"].push_back(to_json(*result.program, place));
    }
    json["sections"].push_back(std::move(entry));
  }
  if (result.hardware) json["hardware"] = to_json(*result.hardware);
  json["model"] = result.model;
  json["engine"] = result.engine;
  json["states"] = result.states;
  json["seconds"] = result.seconds;
  return json;
}

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <class Enum>
Enum named(const Json& name, Enum last) {
  for (unsigned value = 0; value <= unsigned(last); ++value)
    if (name_of(Enum(value)) == name.get<std::string>()) return Enum(value);
  throw InputError("this version does not know " + name.dump());
}

// Of brackets and braces: the most that are open at once, and how many stay open.
std::pair<int, int> nesting(std::string_view line) {
  int depth = 0, deepest = 0;
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '\\') ++i;
    else if (c == '"') quoted = !quoted;
    else if (!quoted && (c == '{' || c == '[')) deepest = std::max(deepest, ++depth);
    else if (!quoted && (c == '}' || c == ']')) --depth;
  }
  return {deepest, depth};
}

std::optional<bool> read_answer(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<bool>());
}

// The program has only what reports show: source text, places in it, and a litmus test's condition.
class ResultReader {
 public:
  explicit ResultReader(const Json& json) : json_(json) {}

  Result read() && {
    if (json_.at("format") != result_format_version)
      throw InputError("format " + json_.at("format").dump() + " is from another version of warpproof");
    result_ = {.file = json_.at("file"),
               .program = program_,
               .verdict = named(json_.at("verdict"), Verdict::Error),
               .reason = json_.value("reason", ""),
               .internal_error = json_.value("internal_error", false),
               .model = json_.at("model"),
               .engine = json_.at("engine"),
               .terminates = read_answer(json_.at("terminates")),
               .condition = read_answer(json_.at("condition")),
               .outcomes_complete = json_.at("outcomes_complete"),
               .assumptions = json_.at("assumptions"),
               .notes = json_.at("notes"),
               .states = json_.at("states"),
               .seconds = json_.at("seconds")};
    program_->files.push_back({result_.file, json_.value("source", "")});
    if (result_.condition || json_.contains("dialect")) read_litmus();
    for (const Json& finding : json_.at("findings")) read_finding(finding);
    if (json_.contains("hardware")) read_hardware(json_.at("hardware"));
    for (const char* list : outcome_lists)
      if (json_.contains(list))
        for (const Json& outcome : json_.at(list)) read_outcome(outcome, list == outcome_lists[0]);
    if (result_.hardware) cross_check(result_);
    return std::move(result_);
  }

 private:
  void read_litmus() {
    Litmus& litmus = program_->litmus.emplace();
    litmus.condition_text = json_.at("condition_text");
    litmus.dialect = json_.at("dialect") == "C"     ? Dialect::C
                     : json_.at("dialect") == "X86" ? Dialect::X86
                                                    : Dialect::Ptx;
    litmus.quantifier = litmus.condition_text.starts_with("exists") ? Quantifier::Exists
                        : litmus.condition_text.starts_with('~')    ? Quantifier::NotExists
                                                                    : Quantifier::Forall;
  }

  uint32_t read_site(const Json& place) {
    std::vector<SourceFile>& files = program_->files;
    const std::string path = place.value("file", result_.file);
    const uint32_t file = std::ranges::find(files, path, &SourceFile::path) - files.begin();
    if (file == files.size()) files.push_back({path, ""});
    program_->sites.push_back({file, place.at("line"), place.value("column", 0U)});
    return program_->sites.size() - 1;
  }

  void read_finding(const Json& json) {
    Finding finding{.kind = named(json.at("kind"), FindingKind::ModelFlag),
                    .message = json.at("message"),
                    .help = json.value("help", ""),
                    .accepted = json.value("accepted", false)};
    for (const Json& place : json.at("places")) finding.places.push_back({read_site(place), place.at("text")});
    if (json.contains("trace")) {
      const auto witness = std::make_shared<Witness>();
      for (const Json& step : json.at("trace")) {
        const std::string name = step.at("thread");
        const uint32_t thread = std::ranges::find(witness->threads, name) - witness->threads.begin();
        if (thread == witness->threads.size()) witness->threads.push_back(name);
        witness->steps.push_back({thread, read_site(step), step.at("text")});
      }
      if (json.contains("cycle_start")) witness->cycle_start = json.at("cycle_start").get<size_t>();
      finding.witness = witness;
    }
    result_.findings.push_back(std::move(finding));
  }

  void read_hardware(const Json& json) {
    Hardware& hardware = result_.hardware.emplace();
    for (const auto& [name, text] : hardware_texts) hardware.*text = json.value(name, "");
    if (hardware.device.empty()) return;
    hardware.seed = json.at("seed");
    hardware.finished = json.at("finished");
    hardware.abandoned = json.at("abandoned");
    hardware.discarded = json.at("discarded");
    hardware.unlisted = json.at("unlisted");
    for (size_t schedule = 0; schedule < schedule_names.size(); ++schedule)
      if (const auto effort = json.at("schedules").find(schedule_names[schedule]); effort != json.at("schedules").end())
        hardware.efforts[schedule] = {effort->at("runs"), effort->at("seconds")};
  }

  void read_outcome(const Json& json, bool allowed) {
    const Outcome outcome{.text = json.at("state"), .hit = json.at("hit")};
    if (allowed) result_.outcomes.push_back(outcome);
    for (size_t schedule = 0; schedule < schedule_names.size(); ++schedule)
      if (result_.hardware && json.contains(schedule_names[schedule]))
        result_.hardware->record(outcome.text, outcome.hit, Schedule(schedule), json.at(schedule_names[schedule]));
  }

  const Json& json_;
  std::shared_ptr<Program> program_ = std::make_shared<Program>();
  Result result_;
};

}  // namespace

std::string render_json(const Result& result) { return line_of(to_json(result)); }

std::string render_saved(const Result& result) {
  Json json = to_json(result);
  if (result.program) json["source"] = result.program->files.at(0).text;
  return line_of(json);
}

bool is_cut_short(std::string_view line) {
  return (line.starts_with(record_opening) || record_opening.starts_with(line)) && nesting(line).second > 0;
}

Result read_json(std::string_view line) {
  constexpr int max_depth = 16;
  if (nesting(line).first > max_depth) throw InputError("this is not a warpproof result: it is nested too deeply");
  try {
    return ResultReader(Json::parse(line)).read();
  } catch (const Json::exception& error) {
    throw InputError(std::string("this is not a warpproof result: ") + error.what());
  }
}

}  // namespace warpproof::cli
