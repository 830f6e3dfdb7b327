// Builds a lexicographic rank one component at a time. A component never rises on the steps that
// are left, so those on which it falls happen finitely often and can be set aside. In the end no
// step is left, or those left all wait for a thread that is sure to move.
#include <fmt/format.h>

#include "verifier/prove/parts.hpp"

namespace warpproof::prove {

namespace {

constexpr unsigned max_cases_deep = 4;

// A step, when `condition` holds too.
struct Edge {
  uint32_t step;
  Value condition;
};
using Edges = std::vector<Edge>;

// Compared as an unsigned number, before and after each edge that it is about.
struct Measure {
  std::string text;
  std::vector<std::optional<std::pair<Value, Value>>> changes;
  bool shared;
};

using Reach = std::vector<std::vector<bool>>;

Reach closure(Reach reach) {
  for (size_t via = 0; via < reach.size(); ++via)
    for (auto& row : reach)
      for (size_t to = 0; row[via] && to < reach.size(); ++to) row[to] = row[to] || reach[via][to];
  return reach;
}

class Ranker {
 public:
  Ranker(Argument& argument, const Candidates& candidates, bool fair)
      : argument_(argument),
        system_(argument.system),
        terms_(argument.terms),
        wording_(argument.wording),
        candidates_(candidates),
        fair_(fair) {}

  Termination run() {
    Edges edges;
    for (uint32_t step = 0; step < system_.transitions.size(); ++step)
      if (!system_.transitions[step].fault) edges.push_back({step, truth(true)});
    rank(edges, {});
    return result_;
  }

 private:
  const Transition& step_of(const Edge& edge) const { return system_.transitions[edge.step]; }
  Value after(const Edge& edge, Value term) { return system_.after(step_of(edge).updates, term); }
  void say(std::string text) { result_.ranking.push_back({depth_, std::move(text)}); }
  void at_best(Progress progress) { result_.progress = std::max(result_.progress, progress); }

  Reach location_reach(const Edges& edges) const {
    Reach reach(system_.locations.size(), std::vector<bool>(system_.locations.size()));
    for (const Edge& edge : edges) reach[step_of(edge).from][step_of(edge).to] = true;
    return closure(std::move(reach));
  }

  void keep_loops(Edges& edges) {
    std::set<uint32_t> once;
    for (const bool ask_solver : {false, true}) {
      if (ask_solver)
        std::erase_if(edges, [&](const Edge& edge) {
          return argument_.establish(
              {"it cannot happen in the case that is left", edge.step, edge.condition, truth(false)});
        });
      const Reach reach = location_reach(edges);
      Edges looping;
      for (const Edge& edge : edges) {
        if (reach[step_of(edge).to][step_of(edge).from]) looping.push_back(edge);
        else if (argument_.possible(edge.step, edge.condition)) once.insert(edge.step);
      }
      edges = std::move(looping);
    }
    if (!once.empty())
      say(fmt::format("the threads' distances from the end, with each loop that is left as one place: falls at {}",
                      Wording::steps(once)));
  }

  // The obligations that no edge changes `term`, if they hold.
  std::optional<std::vector<Obligation>> unchanged(const Edges& edges, Value term) {
    std::vector<Obligation> obligations;
    for (const Edge& edge : edges) {
      const Value next = after(edge, term);
      if (next == term) continue;
      obligations.push_back({"in the case that is left, it does not change " + wording_.show(term), edge.step,
                             edge.condition, terms_.equal(next, term)});
      if (!argument_.holds(obligations.back())) return std::nullopt;
    }
    return obligations;
  }

  void record(std::vector<Obligation> obligations) {
    for (Obligation& obligation : obligations) argument_.record(std::move(obligation));
  }

  // A thread takes finitely often an edge that no chain of edges leads back to. Cells that the
  // edges do not change are constant, and the others may change between any two steps.
  bool cut_sequences(Edges& edges) {
    std::vector<Obligation> obligations;
    std::vector<std::string> constant_cells;
    Updates interference;
    for (const Cell& cell : system_.cells) {
      const auto kept = unchanged(edges, cell.value);
      if (kept) obligations.insert(obligations.end(), kept->begin(), kept->end()), constant_cells.push_back(cell.name);
      else interference.emplace_back(cell.value, terms_.variable(cell.value.width));
    }
    Reach follows(edges.size(), std::vector<bool>(edges.size()));
    for (size_t second = 0; second < edges.size(); ++second) {
      const Transition& next = step_of(edges[second]);
      Updates fresh = interference;
      for (const Input& input : next.inputs) fresh.emplace_back(input.value, terms_.variable(input.value.width));
      const Value enabled = system_.after(fresh, terms_.both(next.guard, edges[second].condition));
      for (size_t first = 0; first < edges.size(); ++first) {
        if (step_of(edges[first]).to != next.from) continue;
        Obligation apart{
            fmt::format("in the case that is left, the same thread cannot take step {} next", edges[second].step + 1),
            edges[first].step, edges[first].condition, terms_.invert(after(edges[first], enabled))};
        follows[first][second] = !argument_.holds(apart);
        if (!follows[first][second]) obligations.push_back(std::move(apart));
      }
    }
    follows = closure(std::move(follows));
    Edges looping;
    std::set<uint32_t> finite;
    for (size_t i = 0; i < edges.size(); ++i)
      if (follows[i][i]) looping.push_back(edges[i]);
      else finite.insert(edges[i].step);
    if (finite.empty()) return false;
    record(std::move(obligations));
    if (!constant_cells.empty()) at_best(Progress::LockFree);
    const Value guard = system_.transitions[*finite.begin()].guard;
    say(fmt::format(
        "{}{}: falls at {}",
        edges.size() == 1 ? "the threads in the loop for which " + wording_.show(guard)
                          : "the steps that threads can still take in a row",
        constant_cells.empty() ? "" : " (no step that is left changes " + listed(constant_cells, "or") + ")",
        Wording::steps(finite)));
    edges = std::move(looping);
    return true;
  }

  // Each order of bits that programs use, in each direction.
  void add_measures(std::vector<Measure>& measures, const Measure& plain, bool is_float) {
    const auto add = [&](const std::string& order, const auto& key) {
      for (const bool rising : {false, true}) {
        Measure& measure = measures.emplace_back(plain);
        measure.text = fmt::format("how far {}{} can still {}", plain.text, order, rising ? "rise" : "fall");
        for (auto& change : measure.changes)
          if (change)
            change = rising ? std::pair(key(change->second), key(change->first))
                            : std::pair(key(change->first), key(change->second));
      }
    };
    const auto flip_sign = [&](Value value) { return terms_.binary(Op::Xor, value, 1ULL << (value.width - 1)); };
    if (is_float)
      add("", [&](Value value) {
        return terms_.select(terms_.less(value, constant(0, value.width), true), terms_.invert(value),
                             flip_sign(value));
      });
    add(is_float ? "'s bits" : "", [](Value value) { return value; });
    add(" (signed)", flip_sign);
  }

  // A slot that every location of one loop has. A thread that runs for ever stays in one loop.
  std::vector<Measure> thread_measures(const Edges& edges) {
    const Reach reach = location_reach(edges);
    std::vector<Measure> measures;
    for (uint32_t head = 0; head < reach.size(); ++head) {
      const auto inside = [&](uint32_t location) { return reach[head][location] && reach[location][head]; };
      uint32_t lowest = 0;
      while (lowest < head && !inside(lowest)) ++lowest;
      if (lowest < head || !inside(head)) continue;
      for (const auto& [slot, value] : system_.locations[head].slots) {
        Measure plain{"each thread's " + wording_.show(value), {}, false};
        bool everywhere = !value.known() && (slot.kind == Slot::Register || slot.kind == Slot::Stack);
        for (const Edge& edge : edges) {
          const Slots &from = system_.locations[step_of(edge).from].slots,
                      &to = system_.locations[step_of(edge).to].slots;
          const bool within = inside(step_of(edge).from);
          everywhere &= !within || (from.contains(slot) && to.contains(slot));
          plain.changes.emplace_back();
          if (within && everywhere) plain.changes.back() = {from.at(slot), after(edge, to.at(slot))};
        }
        if (everywhere) add_measures(measures, plain, wording_.is_float(value));
      }
    }
    return measures;
  }

  Measure shared_measure(const Edges& edges, Value term, std::string text) {
    Measure measure{std::move(text), {}, true};
    for (const Edge& edge : edges) measure.changes.emplace_back(std::pair(term, after(edge, term)));
    return measure;
  }

  // The conditions on one cell that the edges test, and then whatever else was guessed of that cell.
  std::vector<Value> predicates(const Edges& edges) {
    std::vector<Value> found, guessed;
    for (const Edge& edge : edges)
      for (const Value atom : atoms_of(terms_, step_of(edge).guard))
        if (const std::set<uint32_t> cells = system_.cells_in(atom); cells.size() == 1) {
          if (system_.is_global(atom) && std::ranges::count(found, atom) == 0) found.push_back(atom);
          if (!system_.is_global(atom))
            std::ranges::copy(candidates_.about(*cells.begin()), std::back_inserter(guessed));
        }
    for (const Value atom : guessed)
      if (terms_.is(atom, Op::Equal) && std::ranges::count(found, atom) == 0) found.push_back(atom);
    return found;
  }

  // With `wholly`, some edge must fall every time.
  bool lower(Edges& edges, const Measure& measure, bool wholly) {
    std::vector<Obligation> obligations;
    std::set<uint32_t> falling;
    Edges level = edges;
    bool removes_one = false;
    for (const bool checks_rise : {true, false})
      for (size_t i = 0; i < edges.size(); ++i) {
        const auto& change = measure.changes[i];
        if (!change || change->first == change->second) continue;
        const auto [before, next] = *change;
        const auto [step, condition] = edges[i];
        if (checks_rise) {
          obligations.push_back(
              {"it does not raise " + measure.text, step, condition, terms_.invert(terms_.less(before, next))});
          if (!argument_.holds(obligations.back())) return false;
        } else if (argument_.possible(step, terms_.both(condition, terms_.differ(before, next)))) {
          falling.insert(step);
          level[i].condition = terms_.both(condition, terms_.equal(before, next));
          removes_one |= wholly && !argument_.possible(step, level[i].condition);
        }
      }
    if (falling.empty() || (wholly && !removes_one)) return false;
    record(std::move(obligations));
    if (measure.shared) at_best(Progress::LockFree);
    say(fmt::format("{}: never rises, and {} at {}", measure.text, wholly ? "falls" : "can fall",
                    Wording::steps(falling)));
    edges = std::move(level);
    return true;
  }

  bool lower_any(Edges& edges, const std::vector<Measure>& measures, bool wholly) {
    return std::ranges::any_of(measures, [&](const Measure& measure) { return lower(edges, measure, wholly); });
  }

  // While `waiting` holds, some thread that has started is at a location that none of the edges
  // leave. Its next turn is a step that was set aside, so the edges cannot go on for ever.
  bool someone_must_move(const Edges& edges, Value waiting) {
    if (!system_.after(system_.start.updates, waiting).is(0)) return false;
    std::vector<bool> moves(system_.locations.size(), true);
    moves[entry] = moves[finish] = false;
    for (const Edge& edge : edges) moves[step_of(edge).from] = false;
    for (uint32_t step = 0; step < system_.transitions.size(); ++step) {
      const Transition& transition = system_.transitions[step];
      if (transition.from == entry && !transition.fault) moves[transition.to] = false;
      if (moves[transition.from] && argument_.possible(step, terms_.invert(waiting))) moves[transition.from] = false;
    }
    std::vector<Obligation> obligations;
    for (uint32_t step = 0; step < system_.transitions.size(); ++step) {
      const Transition& transition = system_.transitions[step];
      if (transition.fault || moves[transition.to]) continue;
      obligations.push_back({"it keeps some thread on its way while " + wording_.show(waiting), step,
                             system_.after(transition.updates, waiting),
                             moves[transition.from] ? truth(false) : waiting});
      if (!argument_.holds(obligations.back())) return false;
    }
    if (!fair_)
      throw Unproved(
          "threads wait for each other, which needs independent warps and a scheduler that gives turns to every thread "
          "that has started");
    record(std::move(obligations));
    at_best(Progress::Blocking);
    std::vector<std::string> places;
    for (uint32_t location = 0; location < moves.size(); ++location)
      if (moves[location]) places.push_back(wording_.location(location));
    say("some thread is then at " + listed(places, "or") + ", and its next turn lowers the rank");
    return true;
  }

  bool split(const Edges& edges, const std::vector<Value>& tests, std::set<uint32_t> used) {
    for (const Value test : tests) {
      if (used.size() == max_cases_deep || used.contains(test.id)) continue;
      auto kept = unchanged(edges, test);
      if (!kept) continue;
      record(std::move(*kept));
      used.insert(test.id);
      at_best(Progress::LockFree);
      for (const Value side : {test, terms_.invert(test)}) {
        Edges within;
        for (const Edge& edge : edges)
          if (const Value condition = terms_.both(edge.condition, side); !argument_.establish(
                  {"it cannot happen while " + wording_.show(side), edge.step, condition, truth(false)}))
            within.push_back({edge.step, condition});
        if (within.empty()) continue;
        say("while " + wording_.show(side) + ", which no step that is left changes:");
        ++depth_;
        keep_loops(within);
        if (!within.empty() && !someone_must_move(within, side)) rank(within, used);
        --depth_;
      }
      return true;
    }
    return false;
  }

  void rank(Edges edges, const std::set<uint32_t>& used) {
    for (keep_loops(edges); !edges.empty(); keep_loops(edges)) {
      if (cut_sequences(edges)) continue;
      std::vector<Measure> numbers = thread_measures(edges), truths;
      for (const Cell& cell : system_.cells)
        add_measures(numbers, shared_measure(edges, cell.value, cell.name), wording_.is_float(cell.value));
      const std::vector<Value> tests = predicates(edges);
      for (const Value test : tests)
        for (const Value side : {test, terms_.invert(test)})
          truths.push_back(shared_measure(edges, terms_.resize(side, 2), "1 if " + wording_.show(side) + ", else 0"));
      if (lower_any(edges, numbers, true) || lower_any(edges, truths, false)) continue;
      if (split(edges, tests, used)) return;
      if (lower_any(edges, numbers, false)) continue;
      throw Unproved(fmt::format("{}: no rank was found for this loop",
                                 system_.program.where(system_.locations[step_of(edges[0]).from].site)));
    }
  }

  Argument& argument_;
  System& system_;
  Terms& terms_;
  const Wording& wording_;
  const Candidates& candidates_;
  const bool fair_;
  Termination result_;
  unsigned depth_ = 0;
};

}  // namespace

Termination prove_termination(Argument& argument, const Candidates& candidates, bool started_threads_get_turns) {
  return Ranker(argument, candidates, started_threads_get_turns).run();
}

}  // namespace warpproof::prove
