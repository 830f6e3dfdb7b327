#include <cmath>
#include <numeric>

#include "verifier/result/result.hpp"

namespace warpproof {

namespace {

// After such a finding a compiler or a GPU may do what no execution of the model does. PTX itself
// gives races a meaning, but C and CUDA do not.
bool has_undefined_behaviour(const Result& result) {
  const bool races_are_defined = result.program->litmus && result.program->litmus->dialect == Dialect::Ptx;
  return !races_are_defined && std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.kind != FindingKind::Assertion && finding.kind != FindingKind::Invariant &&
           finding.kind != FindingKind::NonTermination;
  });
}

}  // namespace

void Hardware::record(const std::string& outcome, bool hit, Schedule schedule, uint64_t count) {
  Sighting& sighting = sightings[outcome];
  sighting.hit = hit;
  sighting.counts[unsigned(schedule)] += count;
}

void Hardware::add(const Hardware& more) {
  for (unsigned schedule = 0; schedule < efforts.size(); ++schedule) {
    efforts[schedule].runs += more.efforts[schedule].runs;
    efforts[schedule].seconds += more.efforts[schedule].seconds;
    for (const auto& [outcome, sighting] : more.sightings)
      record(outcome, sighting.hit, Schedule(schedule), sighting.counts[schedule]);
  }
  if (failure.empty()) failure = more.failure;
  if (fault.empty()) fault = more.fault;
  finished &= more.finished;
  abandoned += more.abandoned;
  discarded += more.discarded;
  unlisted += more.unlisted;
}

double Hardware::unseen_bound() const {
  const uint64_t listed = runs - abandoned - discarded - unlisted;
  return listed ? -std::expm1(std::log(0.05) / double(listed)) : 1;
}

void cross_check(Result& result) {
  Hardware& hardware = result.hardware.value();
  hardware.runs = hardware.hits = hardware.natural_hits = 0;
  hardware.seconds = 0;
  for (const Hardware::Effort& effort : hardware.efforts) {
    hardware.runs += effort.runs;
    hardware.seconds += effort.seconds;
  }
  std::erase_if(result.outcomes, [](const Outcome& outcome) { return outcome.allowed != true; });
  std::map<std::string, size_t> listed;
  for (size_t index = 0; index < result.outcomes.size(); ++index) listed.emplace(result.outcomes[index].text, index);

  const bool is_litmus = result.program->litmus.has_value();
  for (const auto& [text, sighting] : hardware.sightings) {
    if (listed.emplace(text, result.outcomes.size()).second) {
      const bool forbidden = (result.outcomes_complete && !has_undefined_behaviour(result)) ||
                             (sighting.hit && !is_litmus && result.verdict == Verdict::Verified);
      result.outcomes.push_back(
          {.text = text, .hit = sighting.hit, .allowed = forbidden ? std::optional(false) : std::nullopt});
    }
    const uint64_t seen = std::reduce(sighting.counts.begin(), sighting.counts.end());
    result.outcomes[listed[text]].seen = seen;
    if (!sighting.hit) continue;
    hardware.hits += seen;
    hardware.natural_hits += sighting.counts[unsigned(Schedule::Natural)];
  }
  hardware.contradicts_model =
      std::ranges::any_of(result.outcomes, [](const Outcome& outcome) { return outcome.allowed == false; });
}

}  // namespace warpproof
