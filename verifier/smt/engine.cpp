#include "verifier/smt/engine.hpp"

#include <deque>
#include <mutex>
#include <set>

#include "verifier/cat/guarantees.hpp"
#include "verifier/smt/relation_encoder.hpp"
#include "verifier/smt/timeline.hpp"

namespace warpproof::smt {

namespace {

constexpr size_t max_outcomes = 200'000, max_values = 1'000;

using Outcomes = std::vector<std::vector<uint64_t>>;

bool has_rounding(const Terms& terms) {
  for (uint32_t id = 1; id < terms.size(); ++id)
    if (rounds(terms[named(id, 1)].operation.op)) return true;
  return false;
}

Solver::Floats float_mode(const Unfolding& unfolding) {
  return !unfolding.inputs.empty() && !unfolding.claims_float_sum && has_rounding(unfolding.terms)
             ? Solver::Floats::Exact
             : Solver::Floats::OnDemand;
}

class Engine final : public Finder {
 public:
  Engine(const Task& task, Unfolding& unfolding, bool symmetric)
      : task_(task),
        unfolding_(unfolding),
        terms_(unfolding.terms),
        solver_(terms_, float_mode(unfolding)),
        seating_(unfolding, solver_, task.options.reductions && (symmetric || task.program.litmus),
                 task.options.reductions && !has_rounding_),
        bounds_(unfolding.graph) {
    const uint32_t size = bounds_.events.size();
    bounds_.certain.reset(size);
    for (Relation& possible : bounds_.possible) possible.reset(size);
    for (uint32_t event = 0; event < size; ++event)
      if (happens(event).is(1)) bounds_.certain.add(event, event);
    for (const Unfolding::Meeting& meeting : unfolding.meetings)
      offer(Choice::Barrier, meeting.from, meeting.to, seating_.seated(meeting.condition));
    if (task.model.uses(Choice::TrueDependency)) {
      dependencies_ = unfolding.possible_dependencies();
      bounds_.possible[unsigned(Choice::TrueDependency)] = seating_.of_any_occupant(dependencies_);
    }
    for (uint32_t id = 1; id < terms_.size(); ++id)
      if (const Terms::Node& node = terms_[named(id, 1)]; node.is_variable())
        variables_.push_back(named(id, node.operation.width));
    lay_out_timelines();
    if (task.model.uses(Choice::FenceOrder)) choose_fence_order();
    for (const Unfolding::Final& final : unfolding.finals) choose_final(final);
    for (Timeline& timeline : timelines_) timeline.carry_values(task.options.reductions && unfolding.inputs.empty());
    break_symmetry();
    solver_.require(seating_.seated(unfolding.assumed));
    encoder_ = std::make_unique<RelationEncoder>(
        task, unfolding, seating_, bounds_, solver_,
        [this](Choice choice, uint32_t from, uint32_t to) { return edge(choice, from, to); },
        [this](uint32_t atomic, uint32_t read) {
          Timeline& timeline = timeline_of(atomic);
          return timeline.is_sequential(atomic) ? std::optional(timeline.continues(atomic + 1, read)) : std::nullopt;
        });
  }

  std::optional<Execution> find(Value goal, const cat::Axiom* flag) override {
    if (flag) {
      Value raised = truth(false);
      for (const Value way : encoder_->failures(*flag)) raised = terms_.either(raised, way);
      goal = terms_.both(goal, raised);
    }
    auto execution = find_all({goal});
    if (execution && flag && !cat::Evaluator(task_.model, execution->graph).fails(*flag))
      throw Undecided("the Z3 engine cannot decide the flag " + flag->name);
    return execution;
  }

  Outcomes outcomes(Value goal) override {
    Outcomes found;
    list_outcomes({goal}, 0, found);
    return found;
  }

  Value reads_undefined() override { return reads_undefined_; }

 private:
  std::optional<Execution> find_all(std::vector<Value> goals) {
    for (Value& goal : goals) goal = seating_.seated(goal);
    while (auto values = solver_.propose(goals, task_.deadline)) {
      seating_.complete(*values);
      Execution execution = decode(std::move(*values));
      if (!refine(execution) && !refine_values(execution.values)) return execution;
    }
    return std::nullopt;
  }

  // Splits the outcomes by the first place at which they leave a known one. That needs assumptions
  // alone, where a clause against each outcome would slow every later answer.
  void list_outcomes(std::vector<Value> goals, size_t first_open, Outcomes& found) {
    const std::vector<Value>& observed = unfolding_.observed;
    std::vector<uint64_t> outcome;
    if (const auto execution = find_all(goals))
      for (const Value term : observed) outcome.push_back(execution->values(term));
    else return;
    if (found.size() == max_outcomes) throw Undecided("the test has more outcomes than Z3 is asked to list, 200,000");
    if (goals.size() > observed.size() + max_values)
      throw Undecided("a register or location can end with more than 1,000 values");
    found.push_back(outcome);
    for (size_t place = first_open; place < observed.size(); ++place) {
      const Value same = terms_.equal(observed[place], outcome[place]);
      goals.push_back(terms_.invert(same));
      list_outcomes(goals, place, found);
      goals.back() = same;
    }
  }

  Value happens(uint32_t event) const { return seating_.details()[event].guard; }
  Value value(uint32_t event) const { return seating_.details()[event].value; }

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

  Timeline& timeline_of(uint32_t access) { return timelines_[bounds_.events[access].location]; }

  Value edge(Choice choice, uint32_t from, uint32_t to) {
    if (choice == Choice::TrueDependency) return seating_.true_dependency(from, to);
    if (choice == Choice::ReadsFrom) return timeline_of(to).reads_from(from, to);
    if (choice != Choice::Coherence) return chosen(choice, from, to);
    return terms_.both(timeline_of(to).before(from, to), ordered(from, to));
  }

  // Whether coherence relates the two writes at all.
  Value ordered(uint32_t a, uint32_t b) const {
    const auto found = may_race_.find({std::min(a, b), std::max(a, b)});
    return found == may_race_.end() ? truth(true) : found->second;
  }

  void allow_edges(const Timeline& timeline, uint32_t write, const std::vector<uint32_t>& accesses) {
    for (const uint32_t other : accesses) {
      if (other == write || timeline.always_before(other, write)) continue;
      const Choice choice = bounds_.events[other].kind == EventKind::Read ? Choice::ReadsFrom : Choice::Coherence;
      bounds_.possible[unsigned(choice)].add(write, other);
      if (choice == Choice::Coherence && timeline.always_before(write, other)) bounds_[choice].add(write, other);
    }
  }

  void lay_out_timelines() {
    std::vector<std::vector<uint32_t>> accesses(unfolding_.locations.size());
    for (uint32_t event = 0; event < bounds_.events.size(); ++event)
      if (bounds_.events[event].is_access()) accesses[bounds_.events[event].location].push_back(event);
    Graph open = bounds_;
    for (const Choice choice : {Choice::ReadsFrom, Choice::Coherence, Choice::FenceOrder})
      open.possible[unsigned(choice)].multiply(open.present, open.present);
    cat::Evaluator evaluator(task_.model, open);
    const cat::Guarantees guarantees(task_.model, open, evaluator);

    std::map<uint32_t, std::pair<Value, Value>> returned;
    for (const std::vector<uint32_t>& events : accesses) {
      const Unfolding::Location& location = unfolding_.locations[timelines_.size()];
      const auto sequential = task_.options.reductions ? guarantees.sequential(events) : std::vector<uint32_t>{};

      Timeline& timeline = timelines_.emplace_back(unfolding_, seating_, solver_, task_.deadline, events, sequential);
      for (const uint32_t write : location.writes) allow_edges(timeline, write, events);
      if (sequential.empty() && !task_.model.total_coherence)
        let_writes_race({location.writes.begin() + 1, location.writes.end()});
      for (const uint32_t read : events) {
        if (bounds_.events[read].kind != EventKind::Read) continue;
        if (location.starts_undefined) reads_undefined_ = terms_.either(reads_undefined_, timeline.reads_initial(read));
        Value& any = returned.try_emplace(value(read).id, value(read), truth(false)).first->second.second;
        any = terms_.either(any, happens(read));
      }
    }
    // As in Valuation, a read that does not happen returns 0.
    for (const auto& [id, read] : returned) solver_.require_any({read.second, terms_.equal(read.first, 0)});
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

  void let_writes_race(const std::vector<uint32_t>& writes) {
    for (const uint32_t a : writes)
      for (const uint32_t b : writes)
        if (a < b) may_race_[{a, b}] = terms_.variable(1);
    require_transitive(writes, [&](uint32_t a, uint32_t b) {
      return terms_.both(terms_.both(happens(a), happens(b)), edge(Choice::Coherence, a, b));
    });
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
    const std::vector<uint32_t>& writes = unfolding_.locations[final.location].writes;
    if (writes.size() < 3 || ordered(writes[1], writes[2]).is(1))
      return timelines_[final.location].add_final(final.value);
    std::vector<Value> candidates;
    for (const uint32_t write : writes) {
      Value last = terms_.both(happens(write), terms_.equal(final.value, value(write)));
      for (const uint32_t other : writes)
        if (other != write)
          last = terms_.both(last, terms_.invert(terms_.both(happens(other), edge(Choice::Coherence, write, other))));
      candidates.push_back(last);
    }
    solver_.require_any(candidates);
  }

  // Interchangeable threads can be numbered in the order of their first writes.
  void break_symmetry() {
    for (const auto& [first, end] : seating_.interchangeable()) {
      uint32_t thread = first, earlier = no_event;
      for (uint32_t event = 0; event < bounds_.events.size() && thread < end; ++event) {
        if (bounds_.events[event].kind != EventKind::Write || bounds_.events[event].thread != thread) continue;
        if (earlier != no_event) {
          if (bounds_.events[earlier].location != bounds_.events[event].location) break;
          timeline_of(event).require_earlier(earlier, event);
        }
        earlier = event;
        ++thread;
      }
    }
  }

  Execution decode(Valuation values) {
    Execution execution{unfolding_.graph, std::move(values)};
    Graph& graph = execution.graph;
    derive_relations(unfolding_, execution.values, {}, graph);
    const std::vector<uint32_t> real = seating_.real_events(execution.values);
    const auto both_present = [&](uint32_t a, uint32_t b) {
      return graph.present.has(real[a]) && graph.present.has(real[b]);
    };
    for (const auto& [pair, holds] : choices_[unsigned(Choice::FenceOrder)])
      if (both_present(pair.first, pair.second) && execution.values(holds))
        graph[Choice::FenceOrder].add(real[pair.first], real[pair.second]);
    std::vector<uint32_t> times(graph.events.size());
    for (uint32_t event = 0; event < times.size(); ++event)
      if (graph.events[event].is_access()) times[event] = timeline_of(event).time_of(event, execution.values);
    bounds_.possible[unsigned(Choice::ReadsFrom)].for_each([&](uint32_t write, uint32_t read) {
      if (both_present(write, read) && times[write] == times[read])
        graph[Choice::ReadsFrom].add(real[write], real[read]);
    });
    bounds_.possible[unsigned(Choice::Coherence)].for_each([&](uint32_t a, uint32_t b) {
      if (both_present(a, b) && times[a] < times[b] && execution.values(ordered(a, b)))
        graph[Choice::Coherence].add(real[a], real[b]);
    });
    return execution;
  }

  void encode(const cat::Axiom& axiom) {
    if (!encoded_.insert(&axiom).second)
      throw Undecided("the Z3 engine cannot decide the axiom " + axiom.name + ", which subtracts a recursive relation");
    for (const Value way : encoder_->failures(axiom)) solver_.require(terms_.invert(way));
  }

  bool encode_broken_axioms(const Graph& graph, bool with_dependencies) {
    cat::Evaluator evaluator(task_.model, graph);
    bool broken = false;
    for (const cat::Axiom& axiom : task_.model.axioms) {
      if (bool(task_.model.nodes[axiom.relation].inputs & cat::input_of(Choice::TrueDependency)) != with_dependencies ||
          !evaluator.fails(axiom))
        continue;
      encode(axiom);
      broken = true;
    }
    return broken;
  }

  // True dependencies are costly to work out, so their axioms come last.
  bool refine(Execution& execution) {
    if (encode_broken_axioms(execution.graph, false)) return true;
    derive_relations(unfolding_, execution.values, dependencies_, execution.graph);
    return encode_broken_axioms(execution.graph, true);
  }

  using Flows = std::vector<std::vector<std::pair<Value, Value>>>;

  // What the reads would return, given their sources. Nothing if a value feeds on itself.
  std::optional<Valuation> follow(const Flows& flows, const Valuation& proposal) const {
    Valuation values = proposal;
    for (size_t round = 0; round <= variables_.size(); ++round) {
      task_.deadline.check();
      Valuation next(terms_);
      for (const Value variable : variables_) next.assign(variable, proposal(variable));
      bool settled = round > 0;
      for (const auto& location : flows)
        for (const auto& [variable, source] : location) {
          next.assign(variable, values(source));
          settled &= values(variable) == values(source);
        }
      if (settled) return values;
      values = std::move(next);
    }
    return std::nullopt;
  }

  // After its first wrong value a proposal is arbitrary, so the lessons come from following it anew.
  bool refine_values(const Valuation& proposal) {
    Flows flows;
    std::vector<Timeline*> wrong;
    for (Timeline& timeline : timelines_)
      if (std::ranges::any_of(flows.emplace_back(timeline.flows(proposal)),
                              [&](const auto& flow) { return proposal(flow.first) != proposal(flow.second); }))
        wrong.push_back(&timeline);
    if (wrong.empty() && !has_rounding_) return false;
    if (const auto values = follow(flows, proposal)) {
      bool learned = solver_.learn_roundings(*values);
      for (size_t location = 0; location < flows.size(); ++location)
        for (const auto& [variable, source] : flows[location]) learned |= timelines_[location].learn((*values)(source));
      if (learned) return true;
    }
    for (Timeline* timeline : wrong) timeline->stop_coding();
    return !wrong.empty() || solver_.correct_roundings(proposal);
  }

  const Task& task_;
  Unfolding& unfolding_;
  Terms& terms_;
  Solver solver_;
  bool has_rounding_ = has_rounding(terms_);
  Seating seating_;
  Graph bounds_;
  Relation dependencies_;         // that the threads may have
  std::vector<Value> variables_;  // the unfolding's and the seating's
  std::array<boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, Value>, choice_count> choices_;
  std::deque<Timeline> timelines_;  // by location
  boost::unordered_flat_map<std::pair<uint32_t, uint32_t>, Value> may_race_;
  std::unique_ptr<RelationEncoder> encoder_;
  std::set<const cat::Axiom*> encoded_;
  Value reads_undefined_ = truth(false);
};

}  // namespace

std::unique_ptr<Finder> make_engine(const Task& task, Unfolding& unfolding, bool symmetric) {
  static std::once_flag limited;
  std::call_once(limited, limit_memory, task.options.memory_bytes);
  return std::make_unique<Engine>(task, unfolding, symmetric);
}

}  // namespace warpproof::smt
