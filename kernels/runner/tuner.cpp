#include "kernels/runner/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace warpproof::runner {

namespace {

// Rates differ by powers of ten between settings, so many short trials beat a few long ones.
constexpr double seconds_to_explore = 3e-4, seconds_to_exploit = 4e-3;
constexpr size_t max_leaders = 6;
constexpr double small_change = 0.08;

// Starting points for the known ways in which a GPU is weak. Which role or location should be the
// slow or the stale one differs between tests, so those settings are redrawn.
constexpr const char* recipes[] = {
    // A stale line in L1, which no other role's fence on the same multiprocessor invalidates.
    "blocks=8 warps=32 rounds=16 together=1 dedicated=1 sync=2 jitter=1",
    "blocks=8 warps=8 rounds=32 together=1 dedicated=1 sync=2 jitter=1",
    // A location that is in L2 beside one that must come from DRAM.
    "blocks=16 warps=8 rounds=32 sync=2 lines=262144 spread=1 noise=1",
    "blocks=16 warps=8 rounds=32 together=1 sync=1 stride=8 stressors=1 lines=262144 spread=1",
    // A store that waits in the queue for one busy slice of L2.
    "blocks=8 rounds=2 together=1 sync=2 interleave=1 jitter=1 lines=1 scatter=18,7,10 noise=64,64,64,64",
    "blocks=8 rounds=4 sync=2 jitter=1 stressors=4 lines=1 scatter=18,18,18 noise=64,64,64,64"};

Settings from_recipe(const LitmusKernel& kernel, Random& random) {
  Settings settings = read_settings(recipes[random() % std::size(recipes)]);
  const Settings drawn = varied({}, 1, kernel, random);
  for (size_t i = 0; i < device::tuned; ++i) {
    settings.warm[i] = drawn.warm[i];
    settings.delay[i] = settings.dedicated ? drawn.delay[i] : drawn.delay[i] / 8;
    if (settings.noise[i] > 1 && random() % 2) settings.noise[i] = 0;
  }
  settings.order = drawn.order;
  settings.distance = drawn.distance;
  return settings;
}

}  // namespace

std::optional<Settings> Experience::suggest(const LitmusKernel& kernel, Random& random) const {
  if (successes_.empty()) return std::nullopt;
  auto family = successes_.find(kernel.outline);
  if (family == successes_.end() || random() % 4 == 0)
    family = std::next(successes_.begin(), long(random() % successes_.size()));
  std::vector<double> weights;
  for (const auto& [instructions, success] : family->second) {
    double likeness = 1;
    for (size_t role = 0; role < std::min(instructions.size(), kernel.instructions.size()); ++role)
      if (instructions[role] == kernel.instructions[role]) likeness *= 3;
    weights.push_back(likeness / std::pow(success.hits_per_second, 0.2));
  }
  const long chosen = std::discrete_distribution<long>(weights.begin(), weights.end())(random);
  return std::next(family->second.begin(), chosen)->second.settings;
}

void Experience::record(const LitmusKernel& kernel, const Settings& settings, double hits_per_second) {
  successes_[kernel.outline][kernel.instructions] = {settings, hits_per_second};
}

Tuner::Trial Tuner::propose() {
  if (trials_++ == 0) return {{}, seconds_to_explore};
  const bool has_hit = best() && best()->hits;
  const unsigned draw = random_() % 100;
  if (has_hit && draw < 15) return {best()->settings, seconds_to_exploit};
  if (best() && draw < (has_hit ? 75 : 20)) {
    const size_t leader = std::min(random_() % leaders_.size(), random_() % leaders_.size());
    return {varied(leaders_[leader].settings, small_change, kernel_, random_), seconds_to_explore};
  }
  if (const auto known = draw < (has_hit ? 85 : 60) ? experience_.suggest(kernel_, random_) : std::nullopt)
    return {random_() % 3 ? varied(*known, small_change, kernel_, random_) : *known, seconds_to_explore};
  if (random_() % 2) return {from_recipe(kernel_, random_), seconds_to_explore};
  return {varied({}, 0.2 + 0.2 * double(random_() % 4), kernel_, random_), seconds_to_explore};
}

// Hits decide. Until there are any, the guide is how fast a trial adds to the rarest outcomes.
void Tuner::learn(const Trial& trial) {
  totals_.resize(std::max(totals_.size(), trial.counts.size()));
  for (size_t outcome = 0; outcome < trial.counts.size(); ++outcome) totals_[outcome] += trial.counts[outcome];
  const auto same = std::ranges::find_if(leaders_, [&](const Trial& leader) {
    return std::memcmp(&leader.settings, &trial.settings, sizeof trial.settings) == 0;
  });
  Trial& merged = same == leaders_.end() ? leaders_.emplace_back(Trial{trial.settings}) : *same;
  merged.seconds += trial.seconds;
  merged.hits += trial.hits;
  merged.counts.resize(totals_.size());
  for (size_t outcome = 0; outcome < trial.counts.size(); ++outcome) merged.counts[outcome] += trial.counts[outcome];

  std::ranges::stable_sort(leaders_, std::greater(), [&](const Trial& leader) {
    double novelty = 0;
    for (size_t outcome = 0; outcome < leader.counts.size(); ++outcome)
      if (leader.counts[outcome]) novelty += double(leader.counts[outcome]) / double(totals_[outcome]);
    return std::pair(double(leader.hits) / leader.seconds, novelty / leader.seconds);
  });
  leaders_.resize(std::min(leaders_.size(), max_leaders));
  if (best()->hits) experience_.record(kernel_, best()->settings, double(best()->hits) / best()->seconds);
}

}  // namespace warpproof::runner
