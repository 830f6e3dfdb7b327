// The history of one location. Its writes take the times 1, 2, ... in an order that extends
// coherence, and a read returns the content at some time. Naming the content at each time lets the
// solver learn facts about states, and reuse them for every order that leads there: n atomic
// additions cost 2^n cases and not n!.
//
// Few values occur in most programs, so at first the contents are short codes, and a value gets its
// code when some answer shows that it needs one. A read of any other value is unconstrained, which
// can only add answers, and the caller checks each.
#pragma once

#include <functional>

#include "verifier/smt/seating.hpp"

namespace warpproof::smt {

class Timeline {
 public:
  // `accesses` starts with the initial write. `sequential` is as cat::Guarantees gives it.
  Timeline(Unfolding& unfolding, const Seating& seating, Solver& solver, const Deadline& deadline,
           std::vector<uint32_t> accesses, std::vector<uint32_t> sequential);

  bool is_sequential(uint32_t event) const { return std::ranges::binary_search(sequential_, event); }
  // Whether the program's own order settles that `a` comes first.
  bool always_before(uint32_t a, uint32_t b) const;

  // These mean what they say when both events happen.
  Value reads_from(uint32_t write, uint32_t read);
  // `second` may be a read, which comes after its source.
  Value before(uint32_t first, uint32_t second);
  // Whether the read returns what the atomic wrote, or what further atomics made of it.
  Value continues(uint32_t atomic_write, uint32_t read);

  Value reads_initial(uint32_t read) { return at(read, 0); }
  // Makes `variable` the content after the last write.
  void add_final(Value variable) { finals_.push_back(variable); }
  // Call once, after add_final(), to make reads return the contents.
  void carry_values(bool coded);
  // Each variable that a read or a final value sets, with the term that it should equal.
  std::vector<std::pair<Value, Value>> flows(const Valuation& values) const;
  // Gives `bits` a code. Returns false if the value was carried exactly already.
  bool learn(uint64_t bits);
  void stop_coding();

  // If `second` happens, `first` has happened before it.
  void require_earlier(uint32_t first, uint32_t second);

  // For a read, the time of its source.
  uint32_t time_of(uint32_t event, const Valuation& values) const;

 private:
  // Entry t holds if the event's time is t or less.
  using Clock = std::vector<Value>;

  Value happens(uint32_t event) const { return details_[event].guard; }
  bool is_write(uint32_t event) const { return unfolding_.graph.events[event].kind == EventKind::Write; }
  Value by(uint32_t event, int time) const { return time < 0 ? truth(false) : clocks_.at(event)[time]; }
  Value at(uint32_t event, uint32_t time);
  Clock next_clock(uint32_t event, const Clock& previous);
  void set_clocks();
  void fill_times();
  void carry(const std::function<Value(Value)>& payload);
  void carry_codes(unsigned bits);
  void define_code(size_t code);
  bool collect_constants();
  void limit_widths();
  Value value(uint32_t event) const { return details_[event].value; }

  Unfolding& unfolding_;
  const std::vector<Unfolding::Details>& details_;
  Terms& terms_;
  Solver& solver_;
  const Deadline& deadline_;
  std::vector<uint32_t> accesses_, sequential_, writes_;
  std::map<uint32_t, Clock> clocks_;
  std::vector<Value> finals_;
  unsigned code_bits_ = 0;  // 0 once values are carried whole
  std::vector<uint64_t> coded_;
  std::map<uint32_t, std::pair<Value, Value>> codes_;  // each term that is carried, and its code
  boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, Value> edges_;
};

}  // namespace warpproof::smt
