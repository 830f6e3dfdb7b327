// Expands the next states of a search on every spare core. Each scout has a machine of its own that
// knows what the search's does. If one learns anything, the batch is thrown away and the search takes
// those states itself, so it reaches the same states in the same order on any number of cores.
//
// Memory that two cores write is slow. So the scout that made a state also expands and frees it, and
// one that runs out of work takes copies of another's states.
#pragma once

#include <deque>

#include "verifier/explore/expander.hpp"
#include "verifier/support/cores.hpp"

namespace warpproof::explore {

struct Unexpanded {
  std::unique_ptr<State> state;
  unsigned maker = 0;  // the search's own thread is scout 0
};
using Frontier = std::deque<Unexpanded>;

class Scouts {
 public:
  Scouts(const Setting& setting, const Machine& machine, const Visited& visited);
  Scouts(const Scouts&) = delete;
  Scouts& operator=(const Scouts&) = delete;
  ~Scouts();

  struct Report {
    Expansion expansion;
    Expander* expander = nullptr;
    unsigned scout = 0;
  };
  // About the frontier's first state, which is node `node`; nothing if the search must expand it itself.
  // The search calls this for every node in turn.
  const Report* report_on(uint32_t node, const Frontier& frontier);
  void discard(Unexpanded spent);

 private:
  struct Scout;

  bool expand_batch(const Frontier& frontier, unsigned members);
  void work(unsigned member, const Frontier& frontier);

  const Setting& setting_;
  const Machine& machine_;
  const Visited& visited_;
  std::deque<Scout> scouts_;
  std::vector<Report> reports_;  // on the nodes from `first_`
  size_t first_ = 0, resume_at_ = 0, pause_ = 0;
  uint64_t cost_per_state_;
  std::atomic<bool> spoilt_ = false;
  Crew crew_;
};

}  // namespace warpproof::explore
