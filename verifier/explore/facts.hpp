// The explorer starts by supposing that nothing is contended, and checks that as it goes. What it
// learns only grows; whenever it contradicts what a search supposed, the search starts again.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/container/stable_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "verifier/explore/word.hpp"
#include "verifier/ir/program.hpp"

namespace warpproof::explore {

// Bytes that threads access in an order that matters and that synchronisation does not fix.
struct Cell {
  struct Use {
    uint32_t routine, pc;
    bool writes;
    bool operator==(const Use&) const = default;
  };
  uint64_t address = 0;
  uint8_t size = 0;  // 0 once a wider cell has replaced it
  std::optional<Placement> first_user{};
  Scope span = Scope::Block, narrowest = Scope::System;
  bool plain = false;            // has plain accesses
  bool loads_or_stores = false;  // has strong accesses that are not atomics
  bool racy = false, writes_race = false;
  bool mixed_sizes = false;
  std::optional<Word> first_stored{};
  bool several_values = false;
  std::vector<Use> uses{};
  bool uses_relied_on = false;
  std::string name{};
  uint64_t moves = 0;

  bool may_race() const { return plain || narrowest < span; }
  bool may_be_stale() const { return loads_or_stores || racy; }
  bool operator==(const Cell&) const = default;
};

struct PhaseFacts {
  // Whether every write of one cell that follows a read of another is so ordered after it.
  struct Ordering {
    bool by_dependency = true, by_synchronisation = true;
    uint32_t site = 0;
    bool operator==(const Ordering&) const = default;
  };
  enum ObjectUse : uint8_t { Untouched, ReadUnrecorded, Written };

  std::vector<Cell> cells;
  boost::unordered_flat_map<uint64_t, boost::container::small_vector<uint32_t, 2>> cells_in_granule;
  uint32_t cell_count = 0;
  Scope span = Scope::Block;
  std::vector<ObjectUse> objects;
  std::map<std::pair<uint32_t, uint32_t>, Ordering> read_then_written;

  // The first cell that overlaps these bytes.
  std::optional<uint32_t> cell_at(uint64_t address, unsigned size) const;
  // Returns whether that is news.
  bool contend(uint64_t address, unsigned size);
  // Whether interleavings miss executions, because a thread may read an old value.
  bool needs_histories() const;
  // A write that might take effect before an earlier read, in a cycle that no axiom forbids.
  std::optional<uint32_t> load_buffering_site() const;
  bool operator==(const PhaseFacts&) const = default;
};

struct Facts {
  boost::container::stable_vector<PhaseFacts> phases;
  bool histories = false;     // threads may read old values; otherwise they interleave
  bool exact_fences = false;  // fence.sc orders more than fence.acq_rel
  bool ranged_sums = false;   // a long float sum stands for all its orders, as a range
  bool choices = false;       // approximate results and inputs matter, so they are enumerated

  PhaseFacts& operator[](uint32_t phase) {
    if (phase >= phases.size()) phases.resize(phase + 1);
    return phases[phase];
  }
  bool operator==(const Facts&) const = default;
};

// Thrown when an execution cannot go on under what the search supposed.
struct Restart {};

}  // namespace warpproof::explore
