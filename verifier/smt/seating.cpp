#include "verifier/smt/seating.hpp"

#include <numeric>

#include "verifier/unfold/likeness.hpp"

namespace warpproof::smt {

namespace {

// Fewer threads have too few orders to gain from this, and the cost grows with the square of their number.
constexpr uint32_t min_group = 4, max_group = 32;
constexpr unsigned max_depth = 200;

auto key_of(const std::vector<Value>& terms) {
  std::vector<std::pair<uint32_t, uint64_t>> key{{terms[0].width, 0}};
  for (const Value term : terms) key.emplace_back(term.id, term.bits);
  return key;
}

bool same_kind(const Event& a, const Event& b) {
  return a.kind == b.kind && a.kind != EventKind::Barrier && a.location == b.location && a.atomic == b.atomic &&
         order_alike(a.access, b.access);
}

}  // namespace

Seating::Seating(Unfolding& unfolding, Solver& solver, bool symmetric, bool shuffles)
    : unfolding_(unfolding),
      terms_(unfolding.terms),
      solver_(solver),
      details_(unfolding.details),

      events_(unfolding.threads.size()) {
  if (symmetric) interchangeable_ = unfolding.interchangeable;
  const Graph& graph = unfolding.graph;
  if (!shuffles || !graph.data.empty() || !graph.address.empty() || !graph.control.empty()) return;
  for (uint32_t event = 0; event < graph.events.size(); ++event)
    if (!graph.events[event].is_initial()) events_[graph.events[event].thread].push_back(event);
  for (uint32_t first = 0, end = 1; first < events_.size(); first = end++) {
    while (end < events_.size() && can_swap_with_next(end - 1)) ++end;
    const auto covers = [&](const auto& run) { return run.first <= first && end <= run.second; };
    if (end - first >= min_group && end - first <= max_group && std::ranges::none_of(interchangeable_, covers))
      form_group(first, end);
  }
  for (Group& group : groups_) seat_events(group);
  for (uint32_t event = 0; event < details_.size(); ++event)
    if (!group_of(event)) details_[event] = {seated(details_[event].guard), seated(details_[event].value)};
}

bool Seating::can_swap_with_next(uint32_t thread) const {
  const Graph& graph = unfolding_.graph;
  const auto writes = [&](uint32_t event) { return graph.events[event].kind == EventKind::Write; };
  return std::ranges::any_of(events_[thread], writes) &&
         std::ranges::equal(events_[thread], events_[thread + 1],
                            [&](uint32_t a, uint32_t b) { return same_kind(graph.events[a], graph.events[b]); }) &&
         placed_like_next(graph.threads, thread);
}

void Seating::require_one_of(const Row& choices) {
  solver_.require_any(choices);
  for (size_t one = 0; one < choices.size(); ++one)
    for (size_t other = 0; other < one; ++other)
      solver_.require_any({terms_.invert(choices[one]), terms_.invert(choices[other])});
}

void Seating::form_group(uint32_t first, uint32_t end) {
  std::erase_if(interchangeable_, [&](const auto& run) { return run.first < end && first < run.second; });
  interchangeable_.emplace_back(first, end);
  Group& group = groups_.emplace_back(Group{first, end - first});
  group.takes.resize(group.size);
  for (uint32_t thread = 0; thread < group.size; ++thread) {
    Row seats;
    for (Row& occupants : group.takes) seats.push_back(occupants.emplace_back(terms_.variable(1)));
    require_one_of(seats);
  }
  for (const Row& occupants : group.takes) require_one_of(occupants);

  for (size_t step = 0; step < events_[first].size(); ++step) {
    if (unfolding_.graph.events[events_[first][step]].kind != EventKind::Read) continue;
    const Row returned = row_of(group, step, &Unfolding::Details::value);
    Row& of_seats = group.of_seats[key_of(returned)];
    if (!of_seats.empty()) continue;
    for (const Value variable : returned) of_seats.push_back(terms_.variable(variable.width));
    replace(group, returned, of_seats);
    hidden_.insert(hidden_.end(), returned.begin(), returned.end());
  }
}

Seating::Row Seating::row_of(const Group& group, size_t step, Value Unfolding::Details::* field) const {
  Row of_threads;
  for (uint32_t thread = group.first; thread < group.first + group.size; ++thread)
    of_threads.push_back(unfolding_.details[events_[thread][step]].*field);
  return of_threads;
}

void Seating::seat_events(Group& group) {
  for (size_t step = 0; step < events_[group.first].size(); ++step)
    for (const auto field : {&Unfolding::Details::guard, &Unfolding::Details::value}) {
      const Row& of_seats = seat_terms(group, row_of(group, step, field));
      for (uint32_t seat = 0; seat < group.size; ++seat)
        details_[events_[group.first + seat][step]].*field = of_seats[seat];
    }
  // The goals are made of the stops' conditions. Choosing among those is cheaper than choosing among whole values.
  std::vector<Row> stops(group.size);
  for (const Unfolding::Stop& stop : unfolding_.stops)
    if (stop.thread - group.first < group.size) stops[stop.thread - group.first].push_back(stop.guard);
  for (size_t index = 0; index < std::ranges::min(stops, {}, &Row::size).size(); ++index) {
    Row guards;
    for (const Row& own : stops) guards.push_back(own[index]);
    seat_terms(group, guards);
  }
}

Value Seating::by_occupant(const Group& group, uint32_t seat, const Row& of_threads) {
  Value chosen = seated(of_threads[0]);
  for (uint32_t thread = 1; thread < group.size; ++thread)
    chosen = terms_.select(group.takes[seat][thread], seated(of_threads[thread]), chosen);
  return chosen;
}

void Seating::replace(const Group& group, const Row& of_threads, const Row& of_seats) {
  for (uint32_t thread = 0; thread < group.size; ++thread) {
    Value chosen = of_seats[0];
    for (uint32_t seat = 1; seat < group.size; ++seat)
      chosen = terms_.select(group.takes[seat][thread], of_seats[seat], chosen);
    replacements_.try_emplace(of_threads[thread].id, chosen);
  }
}

// Each seat's term equals its occupant's. What the threads' terms have in common is kept outside the choice.
const Seating::Row& Seating::seat_terms(Group& group, const Row& of_threads, unsigned depth) {
  Row& of_seats = group.of_seats[key_of(of_threads)];
  if (!of_seats.empty()) return of_seats;
  if (std::ranges::count(of_threads, of_threads[0]) == group.size)
    return of_seats = Row(group.size, seated(of_threads[0]));
  const Terms::Node model = terms_[of_threads[0]];
  const auto like_model = [&](Value term) {
    return !term.known() && terms_[term].operation == model.operation &&
           std::ranges::equal(terms_[term].operands, model.operands, {}, &Value::width, &Value::width);
  };
  if (depth == max_depth || model.is_variable() || !std::ranges::all_of(of_threads, like_model)) {
    for (uint32_t seat = 0; seat < group.size; ++seat) of_seats.push_back(by_occupant(group, seat, of_threads));
    return of_seats;
  }
  std::array<Row, 3> operands;
  for (size_t index = 0; index < operands.size(); ++index) {
    for (const Value term : of_threads) operands[index].push_back(terms_[term].operands[index]);
    operands[index] = seat_terms(group, operands[index], depth + 1);
  }
  for (uint32_t seat = 0; seat < group.size; ++seat)
    of_seats.push_back(terms_.apply(model.operation, operands[0][seat], operands[1][seat], operands[2][seat]));
  if (model.operation.width == 1) replace(group, of_threads, of_seats);
  return of_seats;
}

void Seating::complete(Valuation& values) const {
  for (const Value variable : hidden_) values.assign(variable, values(replacements_.at(variable.id)));
}

const Seating::Group* Seating::group_of(uint32_t event) const {
  const uint32_t seat = unfolding_.graph.events[event].thread;
  const auto found =
      std::ranges::find_if(groups_, [&](const Group& one) { return one.first <= seat && seat < one.first + one.size; });
  return found == groups_.end() ? nullptr : &*found;
}

// The same step of another thread in the group.
uint32_t Seating::twin(uint32_t event, uint32_t thread) const {
  const std::vector<uint32_t>& own = events_[unfolding_.graph.events[event].thread];
  return events_[thread][std::ranges::lower_bound(own, event) - own.begin()];
}

Value Seating::true_dependency(uint32_t read, uint32_t write) {
  const Group* group = group_of(read);
  if (!group) return seated(unfolding_.true_dependency(read, write));
  Row of_threads;
  for (uint32_t thread = group->first; thread < group->first + group->size; ++thread)
    of_threads.push_back(unfolding_.true_dependency(twin(read, thread), twin(write, thread)));
  return by_occupant(*group, unfolding_.graph.events[read].thread - group->first, of_threads);
}

Relation Seating::of_any_occupant(Relation pairs) const {
  Relation(pairs).for_each([&](uint32_t from, uint32_t to) {
    if (const Group* group = group_of(from))
      for (uint32_t seat = group->first; seat < group->first + group->size; ++seat)
        pairs.add(twin(from, seat), twin(to, seat));
  });
  return pairs;
}

std::vector<uint32_t> Seating::real_events(const Valuation& values) const {
  std::vector<uint32_t> real(details_.size());
  std::iota(real.begin(), real.end(), 0);
  for (const Group& group : groups_)
    for (uint32_t seat = 0; seat < group.size; ++seat) {
      const auto occupant = std::ranges::find_if(group.takes[seat], std::cref(values)) - group.takes[seat].begin();
      for (size_t step = 0; step < events_[group.first].size(); ++step)
        real[events_[group.first + seat][step]] = events_[group.first + occupant][step];
    }
  return real;
}

}  // namespace warpproof::smt
