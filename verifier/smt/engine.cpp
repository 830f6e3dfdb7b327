#include "verifier/smt/engine.hpp"

#include <set>

#include "verifier/smt/relation_encoder.hpp"

namespace warpproof::smt {

namespace {

constexpr size_t max_outcomes = 20'000;

Solver::Floats float_mode(const Unfolding& unfolding) {
  bool rounding = false;
  for (uint32_t id = 1; id < unfolding.terms.size(); ++id)
    rounding |= rounds(unfolding.terms[named(id, 1)].operation.op);
  return rounding && !unfolding.inputs.empty() && !unfolding.claims_float_sum ? Solver::Floats::Exact
                                                                              : Solver::Floats::OnDemand;
}

class Engine final : public Finder {
 public:
  Engine(const Task& task, Unfolding& unfolding, bool symmetric)
      : task_(task),
        unfolding_(unfolding),
        terms_(unfolding.terms),
        solver_(terms_, float_mode(unfolding)),
        bounds_(unfolding.graph) {
    const uint32_t size = bounds_.events.size();
    bounds_.certain.reset(size);
    for (Relation& possible : bounds_.possible) possible.reset(size);
    for (uint32_t event = 0; event < size; ++event)
      if (happens(event).is(1)) bounds_.certain.add(event, event);
    for (const Unfolding::Meeting& meeting : unfolding.meetings)
      offer(Choice::Barrier, meeting.from, meeting.to, meeting.condition);
    if (task.model.uses(Choice::TrueDependency))
      bounds_.possible[unsigned(Choice::TrueDependency)] = unfolding.possible_dependencies();
    choose_sources();
    for (const Unfolding::Location& location : unfolding.locations) choose_coherence(location.writes);
    if (task.model.uses(Choice::FenceOrder)) choose_fence_order();
    for (const Unfolding::Final& final : unfolding.finals) choose_final(final);
    if (symmetric && task.options.reductions) break_symmetry();
    solver_.require(unfolding.assumed);
    encoder_ = std::make_unique<RelationEncoder>(
        task, unfolding, bounds_, solver_, [this](Choice choice, uint32_t from, uint32_t to) {
          return choice == Choice::TrueDependency ? unfolding_.true_dependency(from, to) : chosen(choice, from, to);
        });
  }

  std::optional<Execution> find(Value goal, const cat::Axiom* flag) override {
    if (flag) {
      Value raised = truth(false);
      for (const Value way : encoder_->failures(*flag)) raised = terms_.either(raised, way);
      goal = terms_.both(goal, raised);
    }
    while (auto values = solver_.solve(goal, task_.deadline)) {
      Execution execution = decode(std::move(*values));
      if (refine(execution)) continue;
      if (flag && !cat::Evaluator(task_.model, execution.graph).fails(*flag))
        throw Undecided("the Z3 engine cannot decide the flag " + flag->name);
      return execution;
    }
    return std::nullopt;
  }

  std::vector<std::vector<uint64_t>> outcomes(Value goal) override {
    std::vector<std::vector<uint64_t>> found;
    const Value listing = terms_.variable(1);
    for (goal = terms_.both(goal, listing); const auto execution = find(goal, nullptr);) {
      if (found.size() == max_outcomes) throw Undecided("the test has more outcomes than Z3 is asked to list, 20,000");
      std::vector<Value> differences{terms_.invert(listing)};
      found.emplace_back();
      for (const Value term : unfolding_.observed) {
        found.back().push_back(execution->values(term));
        differences.push_back(terms_.invert(terms_.equal(term, found.back().back())));
      }
      solver_.require_any(differences);
    }
    return found;
  }

  Value reads_undefined() override { return reads_undefined_; }

 private:
  Value happens(uint32_t event) const { return unfolding_.details[event].guard; }
  Value value(uint32_t event) const { return unfolding_.details[event].value; }

  void offer(Choice choice, uint32_t from, uint32_t to, Value holds) {
    if (holds.is(0)) return;
    choices_[unsigned(choice)][{from, to}] = holds;
    bounds_.possible[unsigned(choice)].add(from, to);
    if (holds.is(1)) bounds_[choice].add(from, to);
  }

  Value chosen(Choice choice, uint32_t from, uint32_t to) const {
    const auto found = choices_[unsigned(choice)].find({from, to});
    return found == choices_[unsigned(choice)].end() ? truth(false) : found->second;
  }

  // Makes `variable`, if `needed`, the value of exactly one write that happens.
  std::vector<Value> pick_write(const Unfolding::Location& location, Value variable, Value needed) {
    std::vector<Value> picks;
    Value any = truth(false);
    for (const uint32_t write : location.writes) {
      const Value pick = picks.emplace_back(terms_.variable(1));
      solver_.require(terms_.implies(
          pick, terms_.both(terms_.both(terms_.invert(any), happens(write)), terms_.equal(variable, value(write)))));
      any = terms_.either(any, pick);
    }
    solver_.require(terms_.equal(any, needed));
    if (location.starts_undefined) reads_undefined_ = terms_.either(reads_undefined_, picks[0]);
    return picks;
  }

  void choose_sources() {
    std::map<uint32_t, std::pair<Value, Value>> returned;
    for (const auto& [variable, read] : unfolding_.reads_by_variable()) {
      task_.deadline.check();
      const Unfolding::Location& location = unfolding_.locations[bounds_.events[read].location];
      const std::vector<Value> picks = pick_write(location, value(read), happens(read));
      for (size_t i = 0; i < picks.size(); ++i) offer(Choice::ReadsFrom, location.writes[i], read, picks[i]);
      Value& any = returned.try_emplace(variable, value(read), truth(false)).first->second.second;
      any = terms_.either(any, happens(read));
    }
    // As in Valuation, a read that does not happen returns 0.
    for (const auto& [id, read] : returned) solver_.require(terms_.either(read.second, terms_.equal(read.first, 0)));
  }

  void require_transitive(const std::vector<uint32_t>& events, const std::function<Value(uint32_t, uint32_t)>& before) {
    for (const uint32_t a : events) {
      task_.deadline.check();
      for (const uint32_t b : events)
        for (const uint32_t c : events)
          if (a != b && b != c && a != c)
            solver_.require_any({terms_.invert(before(a, b)), terms_.invert(before(b, c)), before(a, c)});
    }
  }

  void choose_coherence(const std::vector<uint32_t>& writes) {
    for (size_t later = 1; later < writes.size(); ++later) {
      offer(Choice::Coherence, writes[0], writes[later], truth(true));
      for (size_t earlier = 1; earlier < later; ++earlier) {
        const Value forwards = terms_.variable(1);
        const Value backwards = task_.model.total_coherence ? terms_.invert(forwards)
                                                            : terms_.both(terms_.invert(forwards), terms_.variable(1));
        offer(Choice::Coherence, writes[earlier], writes[later], forwards);
        offer(Choice::Coherence, writes[later], writes[earlier], backwards);
      }
    }
    require_transitive({writes.begin() + 1, writes.end()},
                       [&](uint32_t a, uint32_t b) { return chosen(Choice::Coherence, a, b); });
  }

  // Any acyclic order on the morally strong pairs extends to a total one.
  void choose_fence_order() {
    std::vector<uint32_t> fences;
    std::map<std::pair<uint32_t, uint32_t>, Value> before;
    for (uint32_t fence = 0; fence < bounds_.events.size(); ++fence) {
      if (!bounds_.is_sc_fence(fence)) continue;
      for (const uint32_t other : fences) {
        before[{fence, other}] = terms_.invert(before[{other, fence}] = terms_.variable(1));
        if (!bounds_.in_each_others_scope(fence, other)) continue;
        offer(Choice::FenceOrder, fence, other, before[{fence, other}]);
        offer(Choice::FenceOrder, other, fence, before[{other, fence}]);
      }
      fences.push_back(fence);
    }
    require_transitive(fences, [&](uint32_t a, uint32_t b) { return before[{a, b}]; });
  }

  void choose_final(const Unfolding::Final& final) {
    const Unfolding::Location& location = unfolding_.locations[final.location];
    const std::vector<Value> picks = pick_write(location, final.value, truth(true));
    for (size_t i = 0; i < picks.size(); ++i)
      for (const uint32_t other : location.writes)
        solver_.require_any({terms_.invert(picks[i]), terms_.invert(happens(other)),
                             terms_.invert(chosen(Choice::Coherence, location.writes[i], other))});
  }

  // Interchangeable threads can be numbered so that coherence never puts a later one's first write first.
  void break_symmetry() {
    for (const auto& [first, end] : unfolding_.interchangeable) {
      std::vector<uint32_t> writes;
      for (uint32_t event = 0; event < bounds_.events.size(); ++event)
        if (bounds_.events[event].kind == EventKind::Write && bounds_.events[event].thread == first + writes.size() &&
            first + writes.size() < end) {
          for (const uint32_t earlier : writes)
            solver_.require(terms_.invert(chosen(Choice::Coherence, event, earlier)));
          writes.push_back(event);
        }
    }
  }

  Execution decode(Valuation values) {
    Execution execution{unfolding_.graph, std::move(values)};
    Graph& graph = execution.graph;
    derive_relations(unfolding_, execution.values, {}, graph);
    for (const Choice choice : {Choice::ReadsFrom, Choice::Coherence, Choice::FenceOrder})
      for (const auto& [pair, holds] : choices_[unsigned(choice)])
        if (graph.present.has(pair.first) && graph.present.has(pair.second) && execution.values(holds))
          graph[choice].add(pair.first, pair.second);
    return execution;
  }

  bool encode_broken_axioms(const Graph& graph, bool with_dependencies) {
    cat::Evaluator evaluator(task_.model, graph);
    bool broken = false;
    for (const cat::Axiom& axiom : task_.model.axioms) {
      if (bool(task_.model.nodes[axiom.relation].inputs & cat::input_of(Choice::TrueDependency)) != with_dependencies ||
          !evaluator.fails(axiom))
        continue;
      if (!encoded_.insert(&axiom).second)
        throw Undecided("the Z3 engine cannot decide the axiom " + axiom.name +
                        ", which subtracts a recursive relation");
      for (const Value way : encoder_->failures(axiom)) solver_.require(terms_.invert(way));
      broken = true;
    }
    return broken;
  }

  // True dependencies are costly to work out, so their axioms come last.
  bool refine(Execution& execution) {
    if (encode_broken_axioms(execution.graph, false)) return true;
    derive_relations(unfolding_, execution.values, bounds_.possible[unsigned(Choice::TrueDependency)], execution.graph);
    return encode_broken_axioms(execution.graph, true);
  }

  const Task& task_;
  Unfolding& unfolding_;
  Terms& terms_;
  Solver solver_;
  Graph bounds_;
  std::array<boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, Value>, choice_count> choices_;
  std::unique_ptr<RelationEncoder> encoder_;
  std::set<const cat::Axiom*> encoded_;
  Value reads_undefined_ = truth(false);
};

}  // namespace

std::unique_ptr<Finder> make_engine(const Task& task, Unfolding& unfolding, bool symmetric) {
  return std::make_unique<Engine>(task, unfolding, symmetric);
}

}  // namespace warpproof::smt
