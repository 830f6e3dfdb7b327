// Strengthening never adds a behaviour. So when a set of changes fails, every repair holds a change
// from outside it, and the cheapest set that meets all such demands, once it passes, is the
// cheapest repair (the implicit hitting set method).
#include "verifier/repair/search.hpp"

#include <map>
#include <numeric>
#include <set>
#include <span>

#include "verifier/check/driver.hpp"
#include "verifier/prove/variants.hpp"

namespace warpproof::repair {

namespace {

using Picks = std::vector<size_t>;  // indexes of candidates

Picks operator+(Picks a, std::span<const size_t> b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Result check_changed(const Task& task, const std::vector<Change>& changes) {
  task.deadline.check();
  return recheck({apply(task.program, changes), task.model, task.options, task.deadline.portion(0.5)});
}

class Search {
 public:
  Search(const Task& task, Symptoms unwanted, const std::vector<Slot>& slots)
      : task_(task), unwanted_(unwanted), slots_(slots) {
    for (size_t slot = 0; slot < slots.size(); ++slot)
      for (const Strength form : stronger_forms(task.program, slots[slot]))
        candidates_.push_back({slot, form, cost_of({slots[slot], form})});
    all_.resize(candidates_.size());
    std::iota(all_.begin(), all_.end(), 0);
    failing_.emplace_back(slots.size());
  }

  std::vector<Change> everything() const { return changes_of(all_); }

  // Given that `everything()` passes.
  Repair cheapest() {
    passing_.push_back(state_of(all_));
    Picks by_cost = all_;
    std::ranges::stable_sort(by_cost, {}, [&](size_t index) { return candidates_[index].cost; });
    best_ = shrink({}, by_cost);
    try {
      for (;;) {
        const auto next = cheapest_meeting_demands({}, cost(best_));
        if (!next) break;
        if (passes(*next)) best_ = *next;
        else demands_.push_back(demand_beyond(*next));
      }
    } catch (const Exhausted&) {
      exact_ = false;
    }
    return {changes_of(best_), exact_};
  }

 private:
  struct Candidate {
    size_t slot;
    Strength to;
    unsigned cost;
  };
  using State = std::vector<Strength>;  // for each slot; weak if it is unchanged

  State state_of(const Picks& picks) const {
    State state(slots_.size());
    for (const size_t pick : picks)
      state[candidates_[pick].slot] = state[candidates_[pick].slot].joined(candidates_[pick].to);
    return state;
  }

  std::vector<Change> changes_of(const Picks& picks) const {
    const State state = state_of(picks);
    std::vector<Change> changes;
    for (size_t slot = 0; slot < state.size(); ++slot)
      if (state[slot].order != Order::Weak) changes.push_back({slots_[slot], state[slot]});
    return changes;
  }

  unsigned cost(const Picks& picks) const {
    unsigned total = 0;
    for (const Change& change : changes_of(picks)) total += cost_of(change);
    return total;
  }

  bool passes(const Picks& picks) {
    const State state = state_of(picks);
    const auto covers = [](const State& a, const State& b) { return std::ranges::equal(a, b, &Strength::covers); };
    if (std::ranges::any_of(failing_, [&](const State& known) { return covers(known, state); })) return false;
    if (std::ranges::any_of(passing_, [&](const State& known) { return covers(state, known); })) return true;
    const Result result = check_changed(task_, changes_of(picks));
    const bool passed = is_free_of(result, unwanted_);
    exact_ &= passed || (symptoms_of(result) & unwanted_);
    (passed ? passing_ : failing_).push_back(state);
    return passed;
  }

  // A part of `more` with nothing to spare that passes with `base`, preferring its front (QuickXplain).
  Picks shrink(const Picks& base, std::span<const size_t> more) {
    if (passes(base)) return {};
    if (more.size() <= 1) return {more.begin(), more.end()};
    const auto front = more.first(more.size() / 2);
    const Picks from_back = shrink(base + front, more.subspan(front.size()));
    return shrink(base + from_back, front) + from_back;
  }

  // Adds to `failing` what leaves it failing, and to `demand` the rest.
  void grow(Picks& failing, std::span<const size_t> more, Picks& demand) {
    if (!passes(failing + more)) failing = failing + more;
    else if (more.size() == 1) demand.push_back(more[0]);
    else
      for (const auto half : {more.first(more.size() / 2), more.subspan(more.size() / 2)}) grow(failing, half, demand);
  }

  Picks demand_beyond(Picks failing) {
    Picks demand, affordable;
    for (const size_t index : all_)
      if (candidates_[index].cost < cost(best_)) affordable.push_back(index);
    grow(failing, affordable, demand);
    std::ranges::stable_sort(demand, {}, [&](size_t index) { return candidates_[index].cost; });
    return demand;
  }

  std::optional<Picks> cheapest_meeting_demands(const Picks& picks, unsigned below) const {
    task_.deadline.check();
    if (cost(picks) >= below) return std::nullopt;
    const State state = state_of(picks);
    const Picks* unmet = nullptr;
    for (const Picks& demand : demands_)
      if ((!unmet || demand.size() < unmet->size()) && std::ranges::none_of(demand, [&](size_t index) {
            return state[candidates_[index].slot].covers(candidates_[index].to);
          }))
        unmet = &demand;
    if (!unmet) return picks;
    std::optional<Picks> found;
    for (const size_t& index : *unmet)
      if (auto better = cheapest_meeting_demands(picks + std::span(&index, 1), found ? cost(*found) : below))
        found = std::move(better);
    return found;
  }

  const Task& task_;
  Symptoms unwanted_;
  const std::vector<Slot>& slots_;
  std::vector<Candidate> candidates_;
  Picks all_, best_;
  std::vector<Picks> demands_;
  std::vector<State> passing_, failing_;
  bool exact_ = true;
};

// Adds the sites that race, and says whether any was new.
bool note_races(const Result& result, std::set<uint32_t>& racing) {
  const size_t known = racing.size();
  for (const Finding& finding : result.findings)
    if (finding.kind == FindingKind::DataRace)
      for (const Annotation& place : finding.places) racing.insert(place.site);
  return racing.size() > known;
}

}  // namespace

Symptoms symptoms_of(const Result& result) {
  const bool is_litmus = result.program && result.program->litmus;
  Symptoms symptoms = is_litmus && std::ranges::any_of(result.outcomes, &Outcome::hit) ? weak_outcome : 0;
  for (const Finding& finding : result.findings) {
    if (finding.kind == FindingKind::DataRace) symptoms |= is_litmus || !finding.accepted ? race : 0;
    else if (finding.kind == FindingKind::NonTermination) symptoms |= hang;
    else if (!finding.accepted && !(is_litmus && finding.kind == FindingKind::Assertion)) symptoms |= other_fault;
  }
  return symptoms;
}

bool is_free_of(const Result& result, Symptoms unwanted) {
  return result.complete && !(symptoms_of(result) & unwanted) && (!(unwanted & hang) || result.terminates == true);
}

Result recheck(const Task& task) {
  CheckOptions options = task.options;
  options.timeout = task.deadline.remaining();
  const auto program = std::make_shared<Program>(task.program);
  if (!prove::states_invariants(*program)) return check({"", program}, options);
  return check({"", std::make_shared<Program>(prove::without_invariants(*program)), nullptr, program}, options);
}

// Making a plain access atomic can silence a race and leave the algorithm wrong, and every new fence
// makes a program dearer to check, so each is tried only when less will not do. Neither matters to
// a litmus test's outcome.
std::optional<Repair> find_repair(const Task& task, Symptoms unwanted) {
  const Program& program = task.program;
  std::set<uint32_t> racing;
  std::string doubt;
  constexpr std::pair<bool, bool> stages[] = {{false, false}, {false, true}, {true, false}, {true, true}};
  for (const auto& [atomics, fences] : std::span(stages).last(program.litmus && (unwanted & weak_outcome) ? 1 : 4))
    for (bool again = true; again;) {
      std::vector<Slot> slots = instruction_slots(program);
      const auto is_plain = [](const Slot& slot) { return slot.written.order == Order::Weak; };
      if (!program.litmus)
        std::erase_if(slots,
                      [&](const Slot& slot) { return is_plain(slot) && !(atomics && racing.contains(slot.site)); });
      const std::vector<Slot> gaps = fences ? gap_slots(program, slots) : std::vector<Slot>{};
      if (!atomics) std::erase_if(slots, is_plain);
      slots.insert(slots.end(), gaps.begin(), gaps.end());

      Search search(task, unwanted, slots);
      const Result strongest = check_changed(task, search.everything());
      if (is_free_of(strongest, unwanted)) {
        Repair repair = search.cheapest();
        repair.cheapest &= doubt.empty();
        return repair;
      }
      if (!(symptoms_of(strongest) & unwanted)) doubt = strongest.reason;
      again = note_races(strongest, racing) && atomics && !program.litmus;
    }
  if (!doubt.empty()) throw Undecided("the strengthened program could not be checked: " + doubt);
  return std::nullopt;
}

std::vector<Change> find_spare(const Task& task, Symptoms unwanted, bool& decided) {
  std::vector<Slot> slots = instruction_slots(task.program);
  std::ranges::stable_partition(slots, [](const Slot& slot) { return slot.code == Opcode::Fence; });
  std::vector<Change> spare;
  for (const Slot& slot : slots)
    for (const Strength form : weaker_forms(task.program, slot)) {
      if (task.deadline.passed()) return decided = false, spare;
      spare.push_back({slot, form});
      const Result result = check_changed(task, spare);
      if (is_free_of(result, unwanted)) break;
      decided &= (symptoms_of(result) & unwanted) != 0;
      spare.pop_back();
    }
  return spare;
}

}  // namespace warpproof::repair
