#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "cli/render/documents.hpp"

namespace warpproof::cli {

namespace {

using Json = nlohmann::json;

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string uri(std::string_view path) {
  if (path.starts_with("./")) path.remove_prefix(2);
  std::string text = path.starts_with('/') ? "file://" : "";
  for (const unsigned char c : path)
    if (std::isalnum(c) || std::string_view("/-._~").find(char(c)) != std::string_view::npos) text += char(c);
    else text += fmt::format("%{:02X}", c);
  return text;
}

// SARIF reads brackets as links and braces as placeholders.
Json message(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '{' || c == '}') plain += c;
    if (c == ']' && text.substr(i + 1).starts_with('(')) plain += '\\';
    plain += c;
  }
  return {{"text", plain}};
}

// The columns of sites count bytes, which SARIF cannot express, so a place is a whole line.
Json location(const std::string& path, unsigned line) {
  Json json;
  json["physicalLocation"]["artifactLocation"]["uri"] = uri(path);
  json["physicalLocation"]["region"]["startLine"] = std::max(line, 1U);
  return json;
}

Json location(const Program& program, uint32_t site, std::string_view text) {
  Json json = location(program.files[program.sites[site].file].path, program.sites[site].line);
  if (!text.empty()) json["message"] = message(text);
  return json;
}

Json code_flow(const Program& program, const Witness& witness) {
  std::map<uint32_t, Json> threads;
  size_t order = 0;
  for (const Step& step : witness.steps) {
    threads[step.thread]["id"] = witness.threads[step.thread];
    threads[step.thread]["locations"].push_back(
        {{"executionOrder", ++order}, {"location", location(program, step.site, step.text)}});
  }
  Json flow;
  for (auto& [thread, steps] : threads) flow["threadFlows"].push_back(std::move(steps));
  return flow;
}

Json entry(std::string_view rule, std::string_view level, const std::string& text, const std::string& file) {
  return {
      {"ruleId", rule}, {"level", level}, {"message", message(text)}, {"locations", Json::array({location(file, 1)})}};
}

Json entry(const Result& result, const Finding& finding) {
  const Program& program = *(finding.program ? finding.program : result.program);
  Json json = entry(name_of(finding.kind), finding.accepted ? "note" : "error",
                    finding.message + (finding.help.empty() ? "" : "\nhelp: " + finding.help), result.file);
  for (size_t i = 0; i < finding.places.size(); ++i) {
    Json place = location(program, finding.places[i].site, finding.places[i].text);
    place["id"] = i;
    if (i == 0) json["locations"][0] = std::move(place);
    else json["relatedLocations"].push_back(std::move(place));
  }
  if (finding.witness && !finding.witness->steps.empty())
    json["codeFlows"].push_back(code_flow(program, *finding.witness));
  return json;
}

Json entries_for(const Result& result) {
  Json entries = Json::array();
  for (const Finding& finding : result.findings) entries.push_back(entry(result, finding));
  if (result.verdict >= Verdict::Unknown)
    entries.push_back(entry(name_of(result.verdict), result.exit_status() == 3 ? "warning" : "error",
                            result.reason.empty() ? "not every execution was covered" : result.reason, result.file));
  if (result.hardware && result.hardware->contradicts_model)
    entries.push_back(
        entry("contradicts-model", "error", "the GPU showed an outcome that the model forbids", result.file));
  return entries;
}

class SarifLog final : public Document {
 public:
  void add(const Result& result, int /*status*/) override {
    const Json entries = entries_for(result);
    if (entries.empty()) return;
    const std::string list = dump(entries);
    results_.add(std::string_view(list).substr(1, list.size() - 2), result.file);
    const std::lock_guard guard(mutex_);
    for (const Json& one : entries) rules_.insert(one["ruleId"].get<std::string>());
  }

  void write(const Write& out) override {
    Json driver{{"name", "warpproof"}, {"version", WARPPROOF_VERSION}};
    for (const std::string& rule : rules_) driver["rules"].push_back({{"id", rule}});
    out(R"({"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{"tool":{"driver":)" +
        dump(driver) + R"(},"results":[)");
    bool first = true;
    results_.replay([&](std::string_view entries) {
      if (!std::exchange(first, false)) out(",");
      out(entries);
    });
    out("]}]}\n");
  }

 private:
  Spool results_;
  std::mutex mutex_;
  std::set<std::string> rules_;
};

}  // namespace

std::unique_ptr<Document> make_sarif_log() { return std::make_unique<SarifLog>(); }

}  // namespace warpproof::cli
