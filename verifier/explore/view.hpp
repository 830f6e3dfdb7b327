// What a thread has synchronised with: a vector clock over threads, contended cells and launches.
#pragma once

#include <algorithm>
#include <vector>

#include "verifier/ir/program.hpp"
#include "verifier/support/shared.hpp"

namespace warpproof::explore {

class View {
 public:
  // A thread's entry is its latest known epoch, a cell's the stamp of its latest known write, and a
  // launch has an entry once it is known to have ended.
  struct Entry {
    uint32_t key;
    uint64_t time;
    bool operator==(const Entry&) const = default;
  };
  static constexpr uint32_t first_cell = 1U << 30, first_launch = 2U << 30;

  View() = default;
  // The entries may repeat keys, in any order.
  explicit View(std::vector<Entry> entries);

  const std::vector<Entry>& entries() const { return entries_ ? *entries_ : none; }
  uint64_t operator[](uint32_t key) const;
  void raise(uint32_t key, uint64_t time);
  void join(const View& other);
  template <class Test>
  void drop(Test test) {
    if (std::ranges::any_of(entries(), test)) std::erase_if(entries_.edit(), test);
  }
  // Swaps its entries for the equal ones that `copy` gives.
  void detach(const auto& copy) { entries_ = copy(entries_); }
  bool same_as(const View& other) const { return entries_.same_as(other.entries_); }
  bool operator==(const View& other) const { return entries() == other.entries(); }

 private:
  static inline const std::vector<Entry> none;

  Shared<std::vector<Entry>> entries_;
};

// A view on offer to whoever acquires in scope. While a thread holds it, `cell` says which
// location's accesses may pass it on or acquire it.
struct Release {
  static constexpr uint32_t any_cell = ~0U;
  Scope scope = Scope::System;
  Placement from;
  uint32_t cell = any_cell;
  View view;

  bool reaches(const Placement& thread, Scope acquired_at) const {
    return from.shared_with(thread) <= std::min(scope, acquired_at);
  }
  bool merges_with(const Release& other) const {
    return scope == other.scope && cell == other.cell && from.shared_with(other.from) == Scope::Block;
  }
  bool operator==(const Release& other) const { return merges_with(other) && view == other.view; }
};
using Releases = std::vector<Release>;

void add_release(Releases& releases, Release release, uint32_t cell);

}  // namespace warpproof::explore
