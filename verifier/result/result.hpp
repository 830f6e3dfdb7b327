// What is known about one test. Every engine fills it in and every renderer reads it.
#pragma once

#include <memory>

#include "verifier/graph/graph.hpp"
#include "verifier/result/hardware.hpp"

namespace warpproof {

enum class Verdict : uint8_t { Verified, Violated, Unknown, Error };
std::string_view name_of(Verdict verdict);

enum class FindingKind : uint8_t {
  Assertion,
  Invariant,
  DataRace,
  NonTermination,
  OutOfBounds,
  Misaligned,
  UseAfterFree,
  WrongSide,
  UninitializedRead,
  BarrierDivergence,
  InvalidLaunch,
  ModelFlag,
};
std::string_view name_of(FindingKind kind);

struct Step {
  uint32_t thread = 0;  // indexes Witness::threads
  uint32_t site = 0;
  std::string text;
  uint32_t event = no_event;  // in the graph, if the step has one
  // Names and new values of what the step changes: a location, a thread's value, an invariant.
  std::vector<std::pair<std::string, std::string>> changes{};
};

// A checked execution.
struct Witness {
  std::vector<std::string> threads;
  std::vector<Step> steps;
  std::optional<size_t> cycle_start;  // the steps from here repeat for ever
  Graph graph;
  std::vector<std::string> event_labels;
  // Relations to draw besides the graph's own, such as a cycle that an axiom forbids.
  std::vector<std::pair<std::string, Relation>> highlights{};
};

struct Annotation {
  uint32_t site = 0;
  std::string text;
};

struct Finding {
  FindingKind kind = FindingKind::Assertion;
  std::string message;
  std::vector<Annotation> places{};
  std::string help{};
  std::shared_ptr<const Witness> witness{};
  // The program that `places` and `witness` refer to, if not the result's.
  std::shared_ptr<const Program> program{};
  bool accepted = false;  // it is listed, but violates nothing
  bool guessed = false;   // it follows a branch on a clock or on the kind of GPU, which may never go that way
};

struct Outcome {
  std::string text;
  std::vector<uint64_t> values{};  // of a litmus test's shown registers and locations
  bool hit = false;                // it fails a claim, or meets a litmus test's condition
  std::optional<bool> allowed = true;
  uint64_t seen = 0;
};

// A titled part of a report: a proof, an explanation or a repair.
struct Section {
  struct Paragraph {
    std::string text;
    std::vector<Annotation> places{};
    bool verbatim = false;  // keeps its line breaks and spacing
  };
  std::string title;
  std::vector<Paragraph> paragraphs{};
  std::shared_ptr<const Witness> witness{};
};

struct Result {
  std::string file;
  std::shared_ptr<const Program> program{};
  Verdict verdict = Verdict::Unknown;
  std::string reason{};  // for `unknown` and `error`
  bool internal_error = false;
  std::string model{}, engine{};
  std::vector<Finding> findings{};
  std::optional<bool> terminates{}, condition{};
  std::vector<Outcome> outcomes{};
  bool complete = false;           // every execution was covered
  bool outcomes_complete = false;  // and `outcomes` lists them all
  std::vector<std::string> assumptions{}, notes{};
  std::vector<Section> sections{};
  std::optional<Hardware> hardware{};
  uint64_t states = 0;
  double seconds = 0;

  void assume(const std::string& assumption);
  // Keeps the first of the findings that have one kind and one set of source lines.
  void add(Finding finding);
  bool already_has(const Finding& finding) const;
  bool has(FindingKind kind) const;
  int exit_status() const;
};

// Of two exit statuses, the one to report for both.
int gravest(int a, int b);

// Bits as a float or as an integer, whichever the program most likely meant.
std::string show_value(uint64_t bits, unsigned bytes, bool program_has_floats);
std::string show_float(uint64_t bits, unsigned bytes);
bool has_floats(const Program& program);
// "x", or "x[2]" for an element of `bytes` bytes.
std::string show_location(const std::string& object, uint64_t object_size, int64_t offset, unsigned bytes);
std::string show_ordering(const Access& access);
std::string show_event(const Event& event, const std::string& location, const std::string& value);
std::string show_update(const std::string& location, const std::string& before, const std::string& after);
// The finding for two accesses that race.
Finding describe_race(const Witness& witness, uint32_t first, uint32_t second, const std::string& location);
std::string describe_failure(const Program& program, Failure failure, uint64_t message);
// For an access that does not suit the space of its address.
std::string describe_wrong_space(const Instruction& access);
// Why `side` memory must not be used so, or "".
std::string side_violation(Side side, bool by_host, const Instruction& access);
Outcome litmus_outcome(const Program& program, const std::vector<uint64_t>& observed);
// Takes the final values of everything the test observes.
void set_litmus_outcomes(const Program& program, const std::vector<std::vector<uint64_t>>& finals, Result& result);

inline const std::string fairness_assumption =
    "termination needs every thread to get turns, and every write to become visible in the end";

}  // namespace warpproof
