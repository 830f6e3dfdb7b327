// One breadth-first search of a program's states, under fixed facts.
#pragma once

#include <deque>
#include <span>

#include "verifier/explore/scouts.hpp"

namespace warpproof::explore {

// Something wrong that a search came upon, and the moves that lead there.
struct Sighting {
  Finding finding;
  Path path;
  std::optional<Race> race{};
  Path cycle{};
};

class Search {
 public:
  // Told of each sighting and each final state. Returns whether the search should go on.
  struct Listener {
    std::function<bool(Sighting)> sighting;
    std::function<void(State&)> ending;
    std::function<bool(uint64_t moves)> may_continue;
  };

  Search(Setting& setting, Machine& machine, Listener listener);

  // True if every state was covered. Throws Restart.
  bool run();

  uint64_t states() const { return nodes_.size(); }
  bool saw_waiting() const { return saw_waiting_; }

 private:
  struct Node {
    uint32_t parent = 0;
    Move move{};
    uint32_t first_edge = 0;
    uint32_t must_move = 0, may_idle = 0;  // as in its Expansion
  };

  void advance(uint32_t node);
  void record(uint32_t node, const Scouts::Report& report);
  void add(uint32_t parent, Successor& successor, unsigned maker);
  void report(const Machine::Effects& effects, const std::function<Path()>& path);
  void report_rest(const State& state, const std::function<Path()>& path);
  void report_livelock(const State& state, Path stem, Path cycle);
  void probe(unsigned strategy);
  Path path_to(uint32_t node) const;

  // cycles.cpp
  void find_fair_cycle();
  std::vector<uint32_t> repeatable_components() const;
  std::span<const uint32_t> edges_of(uint32_t node) const;
  using Component = std::function<bool(uint32_t node)>;
  std::optional<Fingerprint> move_within(State& state, Move move, const Component& component);
  Fingerprint exact_print(const State& state);
  bool try_taking_turns(State state, Path path, const Component& component);
  bool try_component(const State& start, const Path& stem, const Component& component);

  Setting& setting_;
  Machine& machine_;
  Listener listener_;
  StateHasher hasher_;
  State initial_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> edges_, edge_bits_;           // the moves that a fair run may repeat
  std::vector<std::pair<uint32_t, uint32_t>> forks_;  // the edges that a clock decides
  Visited visited_;
  Frontier frontier_;
  Expander expander_{setting_, machine_, visited_};
  Scouts scouts_{setting_, machine_, visited_};
  uint64_t moves_ = 0;
  bool stopped_ = false, saw_waiting_ = false, has_back_edge_ = false, saw_livelock_ = false;
};

}  // namespace warpproof::explore
