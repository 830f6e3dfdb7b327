// One step among any number of threads, as a formula. It names the thread that steps and a few
// observers, which stand for any of the others.
#pragma once

#include "verifier/prove/system.hpp"

namespace warpproof::prove {

struct Fact {
  enum Kind : uint8_t {
    Global,     // `body` holds
    Local,      // `body` holds of every thread at `at`
    Exclusion,  // no thread is at `at` while another is at `other`
  } kind = Global;
  Value body{};
  uint32_t at = none, other = none;
  uint32_t stated = none;  // indexes System::invariants
  bool needed = false;
};

// Follows happens-before for a cell that a lock or the like protects. Each variable says that
// every access to the cell so far is...
struct Protection {
  uint32_t cell;
  Value known;      // ordered before this thread's next step
  Value glimpsed;   // so ordered once this thread has passed an acquire fence
  Value released;   // published by this thread's next write to the leader
  Value published;  // published with the leader's current value
};

// Cells whose accesses are an interleaving: a leader, on which every access is morally strong, and
// the cells that are ordered through it. Facts never relate the cells of two views.
struct View {
  uint32_t leader = none;
  std::vector<Protection> protections{};
  std::vector<Fact> facts{};

  bool has(uint32_t cell) const {
    return cell == leader || std::ranges::count(protections, cell, &Protection::cell) > 0;
  }
};

class Frame {
 public:
  // `step` may be System::start, before which nothing is known.
  Frame(System& system, const View& view, const Transition& step);

  // Without the observers, each says less.
  Value premise(bool with_observers) const;
  Value before(const Fact& fact, bool with_observers);
  Value after(const Fact& fact);

  Value value_before(Value term) { return terms_.substitute(term, before_); }
  Value value_after(Value term) { return terms_.substitute(term, after_); }

 private:
  struct Observer {
    Value location;  // past the last if there is no other thread
    Terms::Substitution before{}, after{};
  };

  void track(const View& view, const Protection& protection);
  void add_observer(const View& view);
  void gather(const Aggregate& aggregate, Observer& witness_before, Observer& witness_after);
  Value is_at(const Observer& observer, uint32_t location) { return terms_.equal(observer.location, location); }
  Value exists(const Observer& observer);

  System& system_;
  Terms& terms_;
  const Transition& step_;
  Value own_premise_, observed_ = truth(true);
  Terms::Substitution before_, after_;
  std::vector<Observer> observers_;
};

}  // namespace warpproof::prove
