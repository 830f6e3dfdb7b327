// A program with its loops unrolled: every event that may happen, with the condition under which
// it does and its value, as terms over the values that reads return. Both the enumerator and the
// Z3 encoding start from here.
#pragma once

#include <map>

#include "verifier/check/options.hpp"
#include "verifier/result/result.hpp"
#include "verifier/semantics/terms.hpp"

namespace warpproof {

// How often each loop, named by routine and first instruction, may repeat. The default is once.
using LoopId = std::pair<uint32_t, uint32_t>;
using LoopBounds = std::map<LoopId, unsigned>;

struct Unfolding {
  struct Details {
    Value guard, value;
    Value pointer{};
    uint32_t branches_before = 0;  // counts Thread::branches
    uint32_t repeats_before = 0;   // counts Thread::repeats
  };
  struct Thread {
    std::string name;
    std::vector<Value> branches{};  // the conditions that it tested
    std::vector<Value> repeats{};   // the guards under which it went round a loop
  };
  struct Location {
    std::string name;
    std::vector<uint32_t> writes{};  // the initial one first
    bool starts_undefined = false;
  };
  // A variable that equals the value of some write that coherence puts no other write after.
  struct Final {
    uint32_t location;
    Value value;
  };
  struct Meeting {
    uint32_t from, to;
    Value condition;
  };
  struct Input {
    Value guard, value;
    uint32_t thread, site;
    bool is_float;
    bool unknowable = false;  // a clock, say: not every value can really occur
  };
  // The two sides of a `contributes` claim, for the report.
  struct Claim {
    size_t stop;
    Value found, expected;
    bool is_float;
  };
  // Something that ends a thread early.
  struct Stop {
    enum Kind : uint8_t {
      Fault,
      Doubt,  // behaviour that is not modelled
      Cut,    // a loop bound
      Spin,   // an iteration that changed nothing, so more of them add no behaviour
      Blocked,
    } kind;
    Value guard;
    uint32_t thread = 0, site = 0;
    FindingKind finding = FindingKind::Assertion;
    std::string message{};
    LoopId loop{};
    uint32_t first_event = 0, end_event = 0;  // of a spin's iteration
  };

  Terms terms;
  Graph graph;  // its events and static relations
  std::vector<Details> details;
  std::vector<Thread> threads;
  std::vector<Location> locations;
  std::vector<Final> finals;
  std::vector<Meeting> meetings;
  std::vector<Input> inputs;
  std::vector<Stop> stops;
  std::vector<Claim> claims;
  std::vector<Value> observed;  // of a litmus test
  Value assumed = truth(true);
  Value finished = truth(true);  // every thread reaches its end
  Value stuck = truth(false);    // no thread can ever change anything, and some have not ended
  // Runs of threads that differ in nothing but their numbers.
  std::vector<std::pair<uint32_t, uint32_t>> interchangeable;
  bool all_co_resident = true;
  bool claims_float_sum = false;

  std::map<std::pair<uint32_t, uint32_t>, Value> dependencies;  // true_dependency's answers

  // Two reads on different paths may return the same variable.
  std::multimap<uint32_t, uint32_t> reads_by_variable() const;
  Value any_stop(Stop::Kind kind);
  // Holds if the write would not happen, with its value, had the read returned something else.
  Value true_dependency(uint32_t read, uint32_t write);
  // The pairs for which it can.
  Relation possible_dependencies() const;
  void record_syntactic_dependencies();
};

// Throws Undecided for what it cannot express.
std::unique_ptr<Unfolding> unfold(const Task& task, const LoopBounds& bounds);

}  // namespace warpproof
