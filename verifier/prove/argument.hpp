// An inductive invariant, and the obligations that rest on it. The search for a proof may guess as
// it likes: only what is recorded here counts.
#pragma once

#include <deque>

#include "verifier/prove/frame.hpp"
#include "verifier/prove/wording.hpp"
#include "verifier/smt/theory.hpp"

namespace warpproof::prove {

// This way of proving did not work; the kernel may still be right.
struct Unproved : Undecided {
  using Undecided::Undecided;
};

struct Effort {
  bool disjunctions = false;
  smt::Roundings roundings = smt::Roundings::Arbitrary;
};

// Whenever `step` is taken with `premise`, the invariant gives `goal`.
struct Obligation {
  std::string title;
  uint32_t step;
  Value premise, goal;
  bool over_reals = false;
};

// A step that takes a stated invariant from true to false.
struct Breach {
  uint32_t invariant, step;  // no step if it is false at the start
  struct Change {
    std::string name, before, after;
  };
  std::vector<Change> changes{};
};

class Argument {
 public:
  Argument(System& subject, Effort how, const Deadline& limit);

  System& system;
  Terms& terms;
  const Effort effort;
  Wording wording;
  smt::Theory theory;
  const Deadline& deadline;

  // Houdini: drops candidates until every step keeps the rest, and adds the view.
  const View& add_view(View candidates);
  void drop_last_view() { views_.pop_back(); }
  std::vector<const View*> views() const;
  const std::optional<Breach>& breach() const { return breach_; }

  // All that the invariant says of a thread that takes `step`.
  std::vector<Value> known(uint32_t step);
  bool holds(const Obligation& obligation);
  bool possible(uint32_t step, Value condition) { return !holds({"", step, condition, truth(false)}); }
  // For an obligation that `holds`.
  void record(Obligation obligation);
  bool establish(Obligation obligation);

  // Marks the facts that the obligations need, proving each again from those alone.
  void find_needed_facts();
  // After that: the title and SMT-LIB text of every obligation, those of induction included.
  std::vector<std::pair<std::string, std::string>> certificate();

 private:
  struct Framed {
    View view;
    std::deque<Frame> frames;  // one for each transition, and the start's last
  };

  bool weaken(Framed& framed, uint32_t step);
  void note_breach(Framed& framed, uint32_t step, uint32_t invariant);
  std::vector<Value> needed_premises(const std::vector<Framed*>& views, uint32_t step, bool with_observers);
  bool need(const std::vector<Framed*>& views, uint32_t step, bool with_observers, Value denial,
            smt::Roundings roundings);
  Value needed_facts_kept(Framed& framed, uint32_t step);
  std::vector<Framed*> all_views();
  std::vector<uint32_t> inductive_steps() const;
  smt::Roundings roundings_for(const Obligation& obligation) const;
  bool with_observers() const { return !system.aggregates.empty(); }

  std::deque<Framed> views_;
  std::vector<Obligation> obligations_;
  std::optional<Breach> breach_;
};

}  // namespace warpproof::prove
