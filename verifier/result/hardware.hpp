// What a GPU showed for one test, and how that compares with what the model allows.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

namespace warpproof {

// Natural runs leave the kernel's timing alone. Perturbed ones pause threads at random, and steered
// ones hold them to the order of a counterexample.
enum class Schedule : uint8_t { Natural, Perturbed, Steered };
constexpr std::array<const char*, 3> schedule_names{"natural", "perturbed", "steered"};

struct Hardware {
  struct Effort {
    uint64_t runs = 0;
    double seconds = 0;
  };
  struct Sighting {
    bool hit = false;
    std::array<uint64_t, schedule_names.size()> counts{};
  };

  std::string skipped{};  // why nothing ran, or ""
  std::string fault{};    // what ended the runs early, or ""
  std::string failure{};  // how one run failed, or ""
  std::string device{}, driver{}, compiler{}, settings{};
  std::string test{};      // a fingerprint of the source
  std::string campaign{};  // records of one test with one campaign are snapshots of the same runs
  uint64_t seed = 0;
  bool finished = false;
  std::array<Effort, schedule_names.size()> efforts{};
  std::map<std::string, Sighting> sightings{};  // by the outcome's text
  // Runs with no outcome: a loop's budget was spent, an assumption or a filter was not met, or
  // there were too many different outcomes to list.
  uint64_t abandoned = 0, discarded = 0, unlisted = 0;

  // cross_check() derives the rest.
  uint64_t runs = 0, hits = 0, natural_hits = 0;
  double seconds = 0;
  bool contradicts_model = false;

  void record(const std::string& outcome, bool hit, Schedule schedule, uint64_t count);
  void add(const Hardware& more);
  // At 95% confidence, an outcome that was never seen has a probability below this.
  double unseen_bound() const;
};

struct Result;

// Totals the result's hardware runs, and marks each outcome with how often it was seen. Those that
// the model did not list are added, as forbidden or as unjudged. Can be repeated as runs are added.
void cross_check(Result& result);

}  // namespace warpproof
