// One breadth-first search of a program's states, under fixed facts.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <span>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

using Path = std::vector<Move>;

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
    // Sets of instructions, as hashed bits: those at which a thread that must be run makes
    // progress, and those at which some thread may spin.
    uint32_t must_move = 0, may_idle = 0;
  };
  struct Successor {
    Move move;
    State state;
    Fingerprint print;
    Machine::Effects effects;
  };
  struct Progress {
    bool idles = false;  // on the latest write
    bool moves_fairly = false;
  };

  void expand(uint32_t node, const State& state);
  Progress try_moves(const State& state, uint32_t thread, std::vector<Successor>& successors);
  bool is_idle(const State& before, const State& after, uint32_t thread) const;
  void add(uint32_t parent, const State& from, Successor& successor);
  void report(const State& state, const Machine::Effects& effects, const std::function<Path()>& path);
  void report_rest(const State& state, const std::function<Path()>& path);
  void report_livelock(const State& state, Path stem, Path cycle);
  void probe(unsigned strategy);
  Path path_to(uint32_t node) const;
  static std::vector<uint32_t> ready_threads(const State& state);

  // persistent.cpp
  std::vector<uint32_t> persistent_set(const State& state, const std::vector<uint32_t>& ready);
  std::vector<uint32_t> conflict_closure(const State& state, uint32_t seed, size_t limit);

  // cycles.cpp
  void find_fair_cycle();
  std::vector<uint32_t> repeatable_components() const;
  std::span<const uint32_t> edges_of(uint32_t node) const;
  using Component = std::function<bool(uint32_t node)>;
  std::optional<Fingerprint> move_within(State& state, Move move, const Component& component);
  Fingerprint exact_print(const State& state);
  bool try_taking_turns(State state, Path path, const Component& component);
  bool try_component(const State& start, const Path& stem, const Component& component);

  static uint32_t instruction_bit(const Thread& thread) { return 1U << (thread.pc * 0x9e3779b1U >> 27); }

  Setting& setting_;
  Machine& machine_;
  Listener listener_;
  StateHasher hasher_;
  State initial_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> edges_, edge_bits_;           // the moves that a fair run may repeat
  std::vector<std::pair<uint32_t, uint32_t>> forks_;  // the edges that a clock decides
  boost::unordered_flat_map<Fingerprint, uint32_t> visited_;
  boost::unordered_flat_set<Fingerprint> idle_;
  boost::unordered_flat_map<Fingerprint, uint32_t> representatives_;
  std::vector<Word> scratch_;
  std::deque<State> frontier_;
  uint64_t moves_ = 0;
  bool stopped_ = false, saw_waiting_ = false, has_back_edge_ = false, saw_livelock_ = false;
};

}  // namespace warpproof::explore
