#include "verifier/smt/timeline.hpp"

#include <set>
#include <utility>

namespace warpproof::smt {

namespace {
constexpr unsigned first_code_bits = 4, most_code_bits = 6;
}

Timeline::Timeline(Unfolding& unfolding, const Seating& seating, Solver& solver, const Deadline& deadline,
                   std::vector<uint32_t> accesses, std::vector<uint32_t> sequential)
    : unfolding_(unfolding),
      details_(seating.details()),
      terms_(unfolding.terms),
      solver_(solver),
      deadline_(deadline),
      accesses_(std::move(accesses)),
      sequential_(std::move(sequential)) {
  for (const uint32_t event : accesses_)
    if (event != accesses_[0] && is_write(event)) writes_.push_back(event);
  set_clocks();
  fill_times();
}

Value Timeline::at(uint32_t event, uint32_t time) {
  return terms_.both(happens(event), terms_.both(by(event, int(time)), terms_.invert(by(event, int(time) - 1))));
}

// An event that does not happen keeps the previous clock, so one chain orders a whole thread.
Timeline::Clock Timeline::next_clock(uint32_t event, const Clock& previous) {
  const Value absent = terms_.invert(happens(event));
  Clock clock;
  for (size_t time = 0; time <= writes_.size(); ++time) {
    const Value ready = !is_write(event) ? previous[time] : time ? previous[time - 1] : truth(false);
    if (time == writes_.size()) clock.push_back(truth(true));
    else clock.push_back(ready.is(0) ? terms_.both(absent, previous[time]) : terms_.variable(1));
    const Value later = terms_.invert(clock[time]);
    solver_.require_any({later, previous[time]});
    solver_.require_any({later, absent, ready});
    solver_.require_any({clock[time], happens(event), terms_.invert(previous[time])});
    if (time) solver_.require_any({terms_.invert(clock[time - 1]), clock[time]});
  }
  return clock;
}

void Timeline::set_clocks() {
  const Clock start(writes_.size() + 1, truth(true));
  std::map<uint32_t, const Clock*> latest;
  clocks_[accesses_[0]] = start;
  for (const uint32_t event : accesses_) {
    deadline_.check();
    const Event& access = unfolding_.graph.events[event];
    const bool in_turn = is_sequential(event);
    if (access.is_initial() || (in_turn && access.atomic && !is_write(event))) continue;
    const Clock*& previous = latest.try_emplace(access.thread, &start).first->second;
    const Clock& clock = clocks_[event] = next_clock(event, in_turn ? *previous : start);
    if (!in_turn) continue;
    previous = &clock;
    if (!access.atomic) continue;
    Clock& just_before = clocks_[event - 1] = {clock.begin() + 1, clock.end()};
    just_before.push_back(truth(true));
  }
}

// The writes that happen take the first times, one each.
void Timeline::fill_times() {
  const auto certain = std::ranges::count_if(writes_, [&](uint32_t write) { return happens(write).is(1); });
  Value was_taken = truth(true);
  for (uint32_t time = 1; time <= writes_.size(); ++time) {
    deadline_.check();
    Value taken = truth(false);
    for (const uint32_t write : writes_) {
      solver_.require_any({terms_.invert(taken), terms_.invert(at(write, time))});
      taken = terms_.either(taken, at(write, time));
    }
    solver_.require_any({terms_.invert(taken), was_taken});
    was_taken = taken;
    // Implied, but counting is hard for a solver.
    if (time <= certain) solver_.require(taken);
    for (const uint32_t read : accesses_)
      if (!is_write(read)) solver_.require_any({terms_.invert(at(read, time)), taken});
  }
}

void Timeline::carry(const std::function<Value(Value)>& payload) {
  std::vector<Value> contents{payload(value(accesses_[0]))};
  for (uint32_t time = 1; time <= writes_.size(); ++time) {
    deadline_.check();
    contents.push_back(contents.back());
    for (const uint32_t write : writes_)
      contents[time] = terms_.select(at(write, time), payload(value(write)), contents[time]);
  }
  for (const uint32_t read : accesses_) {
    if (is_write(read)) continue;
    deadline_.check();
    Value returned = contents.back();
    for (uint32_t time = writes_.size(); time-- > 0;)
      returned = terms_.select(by(read, int(time)), contents[time], returned);
    solver_.require_any({terms_.invert(happens(read)), terms_.equal(payload(value(read)), returned)});
  }
  for (const Value final : finals_) solver_.require(terms_.equal(payload(final), contents.back()));
}

void Timeline::define_code(size_t code) {
  for (const auto& [id, carried] : codes_) {
    // Byte by byte from the top, so that values which begin alike share most of the comparison.
    const auto& [term, its_code] = carried;
    Value same = truth(true);
    for (unsigned low = term.width; low > 0;) {
      low -= 8;
      same = terms_.both(same, terms_.equal(terms_.extract(term, low, 8), coded_[code] >> low));
    }
    solver_.require(terms_.equal(same, terms_.equal(its_code, code)));
  }
}

// What shorter codes said stays true, so it can stay in the solver.
void Timeline::carry_codes(unsigned bits) {
  code_bits_ = bits;
  codes_.clear();
  carry([&](Value term) {
    if (term.known()) return constant(std::ranges::find(coded_, term.bits) - coded_.begin(), bits);
    if (!codes_.contains(term.id)) {
      // Z3 would build a second adder for the low byte of a sum.
      const Value copy = terms_[term].is_variable() ? term : terms_.variable(term.width);
      if (copy != term) solver_.require(terms_.equal(copy, term));
      codes_[term.id] = {copy, terms_.variable(bits)};
    }
    return codes_[term.id].second;
  });
  for (size_t code = 0; code < coded_.size(); ++code) define_code(code);
}

// Collects the constants that writes choose among. Returns whether all their other choices are
// values that the thread read earlier in this history, so that no further value can occur.
bool Timeline::collect_constants() {
  bool closed = true;
  std::map<uint32_t, uint32_t> readers;
  std::set<uint32_t> seen;
  for (const uint32_t event : accesses_) {
    if (!is_write(event)) {
      if (is_sequential(event)) readers[value(event).id] = event;
      continue;
    }
    for (std::vector<Value> choices{value(event)}; !choices.empty();) {
      const Value choice = choices.back();
      choices.pop_back();
      if (choice.known()) {
        if (std::ranges::count(coded_, choice.bits) == 0) coded_.push_back(choice.bits);
      } else if (!terms_.is(choice, Op::Select)) {
        closed &= readers.contains(choice.id) && happens(readers[choice.id]) == happens(event);
      } else if (seen.insert(choice.id).second) {
        choices.insert(choices.end(), terms_[choice].operands.begin() + 1, terms_[choice].operands.end());
      }
    }
    seen.clear();
  }
  return closed;
}

// If every write is a sum of constants and of what its thread read earlier in this history, each can
// raise the largest value only so far. The solver then need not carry the high bits along.
void Timeline::limit_widths() {
  constexpr uint64_t too_large = 1U << 31;
  std::map<uint32_t, uint32_t> reader;  // of each variable
  for (const uint32_t read : accesses_) {
    if (is_write(read)) continue;
    if (!is_sequential(read)) return;
    reader[value(read).id] = unfolding_.graph.events[read].thread;
  }
  const auto largest = [&](uint32_t write, uint64_t largest_read) {
    std::map<uint32_t, uint64_t> known;
    const auto of = [&](Value term) { return std::min(term.known() ? term.bits : known.at(term.id), too_large); };
    terms_.walk(
        value(write), [&](Value term) { return known.contains(term.id); },
        [&](Value term) {
          const auto& [a, b, c] = terms_[term].operands;
          const bool was_read = reader.contains(term.id) && reader[term.id] == unfolding_.graph.events[write].thread;
          known[term.id] = was_read                      ? largest_read
                           : terms_.is(term, Op::Add)    ? of(a) + of(b)
                           : terms_.is(term, Op::Select) ? std::max(of(b), of(c))
                                                         : too_large;
        });
    return of(value(write));
  };
  uint64_t limit = largest(accesses_[0], 0);
  const auto raise = [&](uint64_t largest_read) {
    deadline_.check();
    for (const uint32_t write : writes_) limit = std::max(limit, largest(write, largest_read));
  };
  raise(0);
  for (const uint32_t write : writes_)
    if (limit < too_large && largest(write, too_large / 2) > too_large / 2) raise(limit);
  if (limit >= too_large / 2) return;
  const unsigned bits = std::bit_width(limit);
  for (const uint32_t read : accesses_)
    if (const unsigned width = value(read).width; !is_write(read) && bits < width)
      solver_.require(terms_.equal(terms_.extract(value(read), bits, width - bits), 0));
}

void Timeline::carry_values(bool coded) {
  if (coded) limit_widths();
  const bool closed = collect_constants();
  // One code is left for every other value.
  const unsigned bits = std::max<unsigned>(closed ? 1 : first_code_bits, std::bit_width(coded_.size()));
  if (!coded || bits > most_code_bits) return carry(std::identity());
  carry_codes(bits);
  for (const uint32_t read : accesses_)
    if (closed && !is_write(read))
      solver_.require_any(
          {terms_.invert(happens(read)), terms_.less(codes_[value(read).id].second, constant(coded_.size(), bits))});
}

void Timeline::stop_coding() {
  if (std::exchange(code_bits_, 0)) carry(std::identity());
}

bool Timeline::learn(uint64_t bits) {
  if (code_bits_ == 0 || std::ranges::count(coded_, bits)) return false;
  coded_.push_back(bits);
  if (coded_.size() < 1U << code_bits_) define_code(coded_.size() - 1);
  else if (code_bits_ < most_code_bits) carry_codes(most_code_bits);
  else stop_coding();
  return true;
}

std::vector<std::pair<Value, Value>> Timeline::flows(const Valuation& values) const {
  std::map<uint32_t, Value> contents;
  for (const uint32_t write : accesses_)
    if (is_write(write) && values(happens(write))) contents[time_of(write, values)] = value(write);
  std::vector<std::pair<Value, Value>> found;
  for (const uint32_t read : accesses_)
    if (!is_write(read) && values(happens(read))) found.emplace_back(value(read), contents.at(time_of(read, values)));
  for (const Value final : finals_) found.emplace_back(final, contents.rbegin()->second);
  return found;
}

bool Timeline::always_before(uint32_t a, uint32_t b) const {
  const auto& events = unfolding_.graph.events;
  return a != b && (events[a].is_initial() ||
                    (a < b && events[a].thread == events[b].thread && is_sequential(a) && is_sequential(b)));
}

Value Timeline::reads_from(uint32_t write, uint32_t read) {
  if (write == accesses_[0]) return by(read, 0);
  const auto [entry, fresh] = edges_.try_emplace({write, read});
  if (!fresh) return entry->second;
  const Value edge = entry->second = terms_.variable(1), other = terms_.invert(edge);
  for (uint32_t time = 0; time <= writes_.size(); ++time) {
    solver_.require_any({other, terms_.invert(by(write, int(time))), by(read, int(time))});
    solver_.require_any({other, by(write, int(time)), terms_.invert(by(read, int(time)))});
    solver_.require_any({edge, terms_.invert(at(write, time)), terms_.invert(at(read, time))});
  }
  solver_.require_any({other, terms_.equal(details_[write].value, details_[read].value)});
  return edge;
}

Value Timeline::before(uint32_t first, uint32_t second) {
  if (!is_write(second) && unfolding_.graph.events[second].atomic && is_sequential(second))
    return first == second + 1 ? truth(false) : before(first, second + 1);
  if (always_before(first, second) || always_before(second, first)) return truth(always_before(first, second));
  if (first > second && is_write(second)) return terms_.invert(before(second, first));
  const auto [entry, fresh] = edges_.try_emplace({first, ~second});
  if (!fresh) return entry->second;
  const Value edge = entry->second = terms_.variable(1);
  const Value absent = terms_.invert(terms_.both(happens(first), happens(second)));
  for (int time = 0; time <= std::ssize(writes_); ++time) {
    solver_.require_any(
        {absent, terms_.invert(edge), terms_.invert(by(second, time)), by(first, time - is_write(second))});
    solver_.require_any({absent, edge, terms_.invert(by(first, time)), by(second, time - 1)});
  }
  return edge;
}

Value Timeline::continues(uint32_t atomic_write, uint32_t read) {
  Value unbroken = before(atomic_write, read);
  for (const uint32_t store : writes_)
    if (!unfolding_.graph.events[store].atomic)
      unbroken = terms_.both(
          unbroken,
          terms_.invert(terms_.both(happens(store), terms_.both(before(atomic_write, store), before(store, read)))));
  return unbroken;
}

void Timeline::require_earlier(uint32_t first, uint32_t second) {
  solver_.require_any({terms_.invert(happens(second)), happens(first)});
  solver_.require_any({terms_.invert(happens(second)), before(first, second)});
}

uint32_t Timeline::time_of(uint32_t event, const Valuation& values) const {
  const Clock& clock = clocks_.at(event);
  return std::ranges::find_if(clock, [&](Value reached) { return values(reached); }) - clock.begin();
}

}  // namespace warpproof::smt
