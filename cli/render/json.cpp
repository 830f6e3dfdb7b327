#include "cli/render/json.hpp"

#include <nlohmann/json.hpp>

namespace warpproof::cli {

namespace {

using Json = nlohmann::ordered_json;

Json or_null(std::optional<bool> answer) { return answer ? Json(*answer) : Json(); }

Json to_json(const Program& program, const Annotation& place) {
  const Site& site = program.sites[place.site];
  return {{"file", program.files[site.file].path}, {"line", site.line}, {"column", site.column}, {"text", place.text}};
}

Json to_json(const Program& program, const Finding& finding) {
  Json json{{"kind", name_of(finding.kind)}, {"message", finding.message}, {"places", Json::array()}};
  for (const Annotation& place : finding.places) json["places"].push_back(to_json(program, place));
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
  if (!hardware.skipped.empty()) json["skipped"] = hardware.skipped;
  else
    json.update({{"device", hardware.device},
                 {"driver", hardware.driver},
                 {"seed", hardware.seed},
                 {"settings", hardware.settings}});
  return json;
}

}  // namespace

std::string render_json(const Result& result) {
  Json json{{"format", result_format_version}, {"file", result.file}, {"verdict", name_of(result.verdict)}};
  if (!result.reason.empty()) json["reason"] = result.reason;
  json["findings"] = Json::array();
  for (const Finding& finding : result.findings)
    json["findings"].push_back(to_json(*(finding.program ? finding.program : result.program), finding));
  json["terminates"] = or_null(result.terminates);
  json["condition"] = or_null(result.condition);
  json["outcomes"] = Json::array();
  for (const Outcome& outcome : result.outcomes) {
    Json entry{{"state", outcome.text}, {"hit", outcome.hit}};
    if (result.hardware) entry["seen"] = outcome.seen;
    json[outcome.allowed == true       ? "outcomes"
         : outcome.allowed.has_value() ? "forbidden_outcomes"
                                       : "unjudged_outcomes"]
        .push_back(std::move(entry));
  }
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
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace warpproof::cli
