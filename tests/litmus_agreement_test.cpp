// The engines, with and without reductions, must say the same about random litmus tests under every
// built-in model. WARPPROOF_SEEDS=FIRST-LAST runs a longer hunt.
#include <fmt/ranges.h>

#include <set>

#include "tests/catch.hpp"
#include "tests/random_litmus.hpp"
#include "tests/seeds.hpp"
#include "verifier/check/driver.hpp"

using namespace warpproof;

namespace {

// Everything that does not depend on the engine; nothing if it could not cover the test.
std::optional<std::string> answer(const Subject& subject, const std::string& model, Engine engine, bool reductions) {
  const CheckOptions options{.model = model, .engine = engine, .reductions = reductions, .timeout = 2};
  const Result result = guarded(subject.file, [&] { return check(subject, options); });
  if (result.internal_error) return result.reason;
  if (!result.outcomes_complete || !result.terminates) return std::nullopt;
  std::set<std::string> facts{fmt::format("terminates: {}", *result.terminates)};
  for (const Outcome& outcome : result.outcomes) facts.insert(outcome.text);
  for (const Finding& finding : result.findings) facts.emplace(name_of(finding.kind));
  return fmt::format("{}", fmt::join(facts, "\n"));
}

struct Rival {
  Engine engine;
  bool reductions;
};

// Each seed takes the next model, and every third is a C test.
void hold_to_explorer(uint64_t count, testing::RandomLitmus kind, const std::vector<Rival>& rivals) {
  const std::vector<std::string> models = cat::built_in_models();
  const auto [first, last] = testing::seeds(count);
  uint64_t compared = 0;
  for (uint64_t seed = first; seed <= last; ++seed) {
    kind.c_dialect = seed % 3 == 0;
    const std::string text = testing::random_litmus(seed, kind);
    const std::string model = seed % 7 < 2 ? std::string("ptx") : models[seed % models.size()];
    const Subject subject = Subject::read({"random.litmus", text});
    const auto expected = answer(subject, model, Engine::Explore, true);
    const Rival rival = rivals[seed / 105 % rivals.size()];
    const auto found = expected ? answer(subject, model, rival.engine, rival.reductions) : std::nullopt;
    if (!found) continue;
    ++compared;
    INFO(fmt::format("seed {}, model {}, reductions {}\n{}", seed, model, rival.reductions, text));
    CHECK(*found == *expected);
    CHECK(found->find("internal error") == std::string::npos);
  }
  if (std::getenv("WARPPROOF_SEEDS")) WARN(compared << " tests compared");
  // An engine that gave up on everything would agree with anything.
  CHECK(compared * 10 >= (last - first + 1) * (kind.loops ? 7 : 9));
}

}  // namespace

TEST_CASE("Z3 and the explorer agree on random litmus tests") {
  hold_to_explorer(315, {}, {{Engine::Z3, true}, {Engine::Z3, false}, {Engine::Z3, true}});
}

TEST_CASE("Z3 and the explorer agree on random litmus tests with loops") {
  hold_to_explorer(210, {.loops = true}, {{Engine::Z3, true}, {Engine::Explore, false}});
}

TEST_CASE("Z3 and the explorer agree on random crowds of like threads") {
  hold_to_explorer(42, {.loops = true, .crowd = true}, {{Engine::Z3, true}});
}

TEST_CASE("reductions change no answer about random litmus tests") {
  hold_to_explorer(2100, {}, {{Engine::Explore, false}});
}
