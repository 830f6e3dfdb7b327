// Threads that make the same accesses and differ only in their values can change places in any
// execution. So the solver sees events of *seats*, and chooses which thread takes which seat. The seats
// can then be put in order, and what it proves about their synchronisation holds for every order of threads.
#pragma once

#include "verifier/smt/solver.hpp"
#include "verifier/unfold/unfolding.hpp"

namespace warpproof::smt {

class Seating {
 public:
  // Seats and their events have the threads' numbers. Unless `shuffles`, each thread keeps its own seat.
  // `symmetric` says that the unfolding's interchangeable threads are so for the model too.
  Seating(Unfolding& unfolding, Solver& solver, bool symmetric, bool shuffles);

  // Only the guards and values are the seats' own.
  const std::vector<Unfolding::Details>& details() const { return details_; }
  // Runs of seats whose order does not matter.
  const std::vector<std::pair<uint32_t, uint32_t>>& interchangeable() const { return interchangeable_; }
  // The solver never sees the variables of a seated thread's reads. This gives an equal term without them.
  Value seated(Value term) { return groups_.empty() ? term : terms_.substitute(term, replacements_); }
  // Gives those variables their values.
  void complete(Valuation& values) const;
  Value true_dependency(uint32_t read, uint32_t write);
  // Given pairs of events within threads, those that a seat has with some occupant.
  Relation of_any_occupant(Relation pairs) const;
  // For each event of a seat, that of the thread in it.
  std::vector<uint32_t> real_events(const Valuation& values) const;

 private:
  using Row = std::vector<Value>;  // a term for each thread or seat of a group
  using Key = std::vector<std::pair<uint32_t, uint64_t>>;
  struct Group {
    uint32_t first, size;
    std::vector<Row> takes{};  // [seat][thread], both counted from `first`
    std::map<Key, Row> of_seats{};
  };

  bool can_swap_with_next(uint32_t thread) const;
  const Group* group_of(uint32_t event) const;
  uint32_t twin(uint32_t event, uint32_t thread) const;
  void form_group(uint32_t first, uint32_t end);
  void require_one_of(const Row& choices);
  Row row_of(const Group& group, size_t step, Value Unfolding::Details::* field) const;
  void seat_events(Group& group);
  Value by_occupant(const Group& group, uint32_t seat, const Row& of_threads);
  const Row& seat_terms(Group& group, const Row& of_threads, unsigned depth = 0);
  void replace(const Group& group, const Row& of_threads, const Row& of_seats);

  Unfolding& unfolding_;
  Terms& terms_;
  Solver& solver_;
  std::vector<Unfolding::Details> details_;
  std::vector<std::pair<uint32_t, uint32_t>> interchangeable_;
  std::vector<std::vector<uint32_t>> events_;  // by thread
  std::vector<Group> groups_;
  Terms::Substitution replacements_;
  std::vector<Value> hidden_;
};

}  // namespace warpproof::smt
