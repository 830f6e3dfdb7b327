#include "verifier/enumerate/enumerator.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <span>
#include <utility>

#include "verifier/enumerate/forced_order.hpp"
#include "verifier/enumerate/order_search.hpp"
#include "verifier/enumerate/sharing.hpp"

namespace warpproof {

namespace {

constexpr uint32_t undecided = ~0U, absent = ~1U;
constexpr size_t max_terms = 20'000;
// Keeps the numbers of branches small, also where reads have only one source.
constexpr size_t max_branch_depth = 12;
// Asking the model about part of an execution pays only if this many executions extend it.
constexpr size_t worth_pruning = 32, many_extensions = worth_pruning * worth_pruning;

// A graph with what it takes to judge it.
struct View {
  View(const cat::Model& model, Graph events, std::function<void()> on_step)
      : graph(std::move(events)), evaluator(model, graph), orders(model, graph, evaluator, std::move(on_step)) {
    orders.prepare();
  }

  Graph graph;
  cat::Evaluator evaluator;
  OrderSearch orders;
};

class Enumerator final : public Finder {
 public:
  Enumerator(const Task& task, Unfolding& unfolding, uint64_t budget)
      : task_(task),
        unfolding_(unfolding),
        terms_(unfolding.terms),
        whole_(task.model, unfolding.graph, [this] { step(); }),
        budget_(budget),
        values_(terms_) {
    if (task.model.uses(Choice::TrueDependency)) dependencies_ = unfolding.possible_dependencies();
    accesses_.resize(unfolding.locations.size());
    for (uint32_t event = 0; event < graph_.events.size(); ++event) {
      events_fixed_ &= unfolding.details[event].guard.is(1);
      if (graph_.events[event].is_access()) accesses_[graph_.events[event].location].push_back(event);
      if (graph_.events[event].kind == EventKind::Read)
        choosers_.push_back({event, graph_.events[event].location, unfolding.details[event].value});
    }
    only_choices_vary_ = events_fixed_ && dependencies_.empty() && unfolding.meetings.empty();
    read_count_ = choosers_.size();
    if (task.options.reductions && extensions(0) > 4) find_guarantees();
  }

  std::optional<Execution> find(Value goal, const cat::Axiom* flag) override {
    std::optional<Execution> found;
    run(goal, flag, {}, nullptr, [&] {
      if (!consistent(flag)) return false;
      assign_values();
      found = {graph_, values_};
      found->graph.possible = {};
      return true;
    });
    return found;
  }

  Outcomes outcomes(Value goal) override {
    return list_on_spare_cores(
        [&](const Share& share) { return outcomes_in(goal, share); },
        [&]() -> Lister {
          // Once these are worked out, an enumeration only reads the unfolding.
          dependencies_.for_each([&](uint32_t read, uint32_t write) { unfolding_.true_dependency(read, write); });
          return [&](const Share& share) { return Enumerator(task_, unfolding_, budget_).outcomes_in(goal, share); };
        });
  }

 private:
  Outcomes outcomes_in(Value goal, const Share& share) {
    // Counts the copies that a result and its report hold.
    constexpr size_t bytes_per_value = 48;
    boost::unordered_flat_set<Fingerprint> seen;
    Outcomes found;
    std::vector<uint64_t> outcome;
    run(goal, nullptr, unfolding_.observed, &share, [&] {
      outcome.clear();
      for (const Value term : unfolding_.observed) outcome.push_back(value_of(term).value_or(0));
      if (!seen.insert(fingerprint_all(outcome)).second) return false;
      if (!consistent(nullptr)) return seen.erase(fingerprint_all(outcome)), false;
      if ((found.size() + 1) * share.listers * (outcome.size() + 8) * bytes_per_value > task_.options.memory_bytes)
        throw Exhausted("the outcomes do not fit in memory (see --memory)");
      found.push_back(outcome);
      fruitful_step_ = steps_;
      return false;
    });
    return found;
  }

  // A read, or a final value, and the write it takes its value from.
  struct Chooser {
    uint32_t event, location;
    Value variable;
    uint32_t source = undecided;
  };
  struct Memo {
    uint64_t epoch = 0, bits = 0;
    enum State : uint8_t { Known, Unknown, Visiting } state = Unknown;
  };

  void step() {
    if (++steps_ - fruitful_step_ > budget_) throw Undecided("the test has too many executions to enumerate");
    if (steps_ % 1024 == 0) task_.deadline.check();
  }

  // The graph of every execution that extends the choices so far.
  View& partial() {
    if (only_choices_vary_) return graph_is_current_ = false, whole_;
    if (partial_) return *partial_;
    Graph open = unfolding_.graph;
    const uint32_t size = open.events.size();
    open.possible[unsigned(Choice::TrueDependency)] = dependencies_;
    open.possible[unsigned(Choice::Barrier)].reset(size);
    for (const Unfolding::Meeting& meeting : unfolding_.meetings) {
      open.possible[unsigned(Choice::Barrier)].add(meeting.from, meeting.to);
      if (meeting.condition.is(1)) open[Choice::Barrier].add(meeting.from, meeting.to);
    }
    if (!events_fixed_) open.certain = events_where([](Value guard) { return guard.is(1); });
    return partial_.emplace(task_.model, std::move(open), [this] { step(); });
  }

  template <class Test>
  Relation events_where(Test test) const {
    Relation events(graph_.events.size());
    for (uint32_t event = 0; event < events.size(); ++event)
      if (test(unfolding_.details[event].guard)) events.add(event, event);
    return events;
  }

  void find_guarantees() {
    if (std::ranges::none_of(accesses_, [&](const auto& events) { return ForcedOrder::can_force(graph_, events); }))
      return;
    View& open = partial();
    open_reads(open);
    open.orders.start(nullptr);
    forced_.emplace(graph_, cat::Guarantees(task_.model, open.graph, open.evaluator), accesses_);
    writes_.resize(graph_.events.size());
  }

  bool force_order(uint32_t location) {
    const std::vector<uint32_t>& events = forced_->sequential(location);
    for (const uint32_t event : events)
      if (graph_.events[event].kind == EventKind::Write)
        writes_[event] = value_of(unfolding_.details[event].guard) == 1U ? event : no_event;
    for (size_t index = 0; index < read_count_ && !events.empty(); ++index) {
      const Chooser& read = choosers_[index];
      if (read.location != location) continue;
      writes_[read.event] = read.source < absent ? read.source : no_event;
      if (read.source >= absent) continue;
      writes_[read.source] = read.source;
      if (graph_.events[read.event].atomic) writes_[read.event + 1] = read.event + 1;
    }
    return forced_->extend(location, writes_);
  }

  bool force_orders() {
    if (!forced_) return true;
    forced_->clear();
    for (uint32_t location = 0; location < accesses_.size(); ++location)
      if (!force_order(location)) return false;
    return true;
  }

  const Relation* forced_order() const { return forced_ ? &forced_->order() : nullptr; }

  // Calls `visit` for each choice of sources under which `goal` holds, until it returns true.
  void run(Value goal, const cat::Axiom* flag, const std::vector<Value>& also_needed, const Share* share,
           std::function<bool()> visit) {
    if (goal.is(0)) return;
    choosers_.resize(read_count_);
    std::vector<Value> needed = terms_.variables_in(goal);
    needed.insert(needed.end(), also_needed.begin(), also_needed.end());
    for (const Unfolding::Final& final : unfolding_.finals)
      if (std::ranges::count(needed, final.value)) choosers_.push_back({no_event, final.location, final.value});
    memo_.resize(terms_.size());
    first_chooser_.assign(terms_.size(), undecided);
    for (uint32_t index = choosers_.size(); index-- > 0;) {
      choosers_[index].source = undecided;
      first_chooser_[choosers_[index].variable.id] = index;
    }
    share_ = share;
    branch_depth_ = 0;
    while (branch_depth_ < std::min(choosers_.size(), max_branch_depth) &&
           extensions(0, branch_depth_) < many_extensions)
      ++branch_depth_;
    goal_ = goal;
    flag_ = flag;
    settled_ = 0;
    fruitful_step_ = steps_;
    visit_ = std::move(visit);
    choose(0);
  }

  std::optional<uint64_t> variable_value(Value variable) {
    for (uint32_t index = first_chooser_[variable.id];
         index < choosers_.size() && choosers_[index].variable == variable; ++index) {
      if (choosers_[index].source == undecided) return std::nullopt;
      if (choosers_[index].source != absent) return value_of(unfolding_.details[choosers_[index].source].value);
    }
    return 0;
  }

  std::optional<uint64_t> compute(Value term) {
    const Terms::Node& node = terms_[term];
    if (node.is_variable()) {
      const auto guess = std::ranges::find(guesses_, term, &Guess::variable);
      if (guess != guesses_.end()) return guess->bits;
      const Value outer = std::exchange(resolving_, term);
      const auto bits = variable_value(term);
      resolving_ = outer;
      return bits;
    }
    const auto a = value_of(node.operands[0]);
    if (node.operation.op == Op::Select) return a ? value_of(node.operands[*a ? 1 : 2]) : std::nullopt;
    const auto b = value_of(node.operands[1]);
    if (term.width == 1 && (node.operation.op == Op::And || node.operation.op == Op::Or)) {
      const uint64_t decisive = node.operation.op == Op::Or;
      if (a == decisive || b == decisive) return decisive;
    }
    return a && b ? std::optional(evaluate(node.operation, *a, *b, 0)) : std::nullopt;
  }

  // Nothing if it depends on a choice not yet made, or on itself.
  std::optional<uint64_t> value_of(Value term) {
    if (term.known()) return term.bits;
    Memo& memo = memo_[term.id];
    if (memo.epoch != epoch_) {
      memo = {epoch_, 0, Memo::Visiting};
      const auto bits = compute(term);
      memo = {epoch_, bits.value_or(0), bits ? Memo::Known : Memo::Unknown};
    } else if (memo.state == Memo::Visiting) {
      on_cycle_ = resolving_;
    }
    return memo.state == Memo::Known ? std::optional(memo.bits) : std::nullopt;
  }

  // Whether the choices so far can still agree with the threads' paths and the goal.
  bool feasible(size_t decided) {
    ++epoch_;
    for (size_t index = 0; index < decided && !events_fixed_; ++index) {
      const Chooser& chooser = choosers_[index];
      const bool happens = chooser.source != absent;
      if (chooser.event != no_event && value_of(unfolding_.details[chooser.event].guard) == uint64_t(!happens))
        return false;
      if (happens && value_of(unfolding_.details[chooser.source].guard) == 0U) return false;
    }
    return value_of(goal_) != 0U;
  }

  void set_reads_from(Relation& edges, bool with_open_choices) {
    edges.reset(graph_.events.size());
    for (size_t index = 0; index < read_count_; ++index) {
      const Chooser& read = choosers_[index];
      if (read.source < absent) edges.add(read.source, read.event);
      if (read.source == undecided && with_open_choices)
        for (const uint32_t write : unfolding_.locations[read.location].writes) edges.add(write, read.event);
    }
  }

  void open_reads(View& view) {
    set_reads_from(view.graph[Choice::ReadsFrom], false);
    set_reads_from(view.graph.possible[unsigned(Choice::ReadsFrom)], true);
    view.evaluator.changed(Choice::ReadsFrom);
  }

  // Whether the model may allow some execution that extends the choices so far.
  bool plausible(bool settle) {
    if (!force_orders()) return false;
    View& view = partial();
    if (!events_fixed_) {
      Relation certain = events_where([&](Value guard) { return value_of(guard) == 1U; });
      for (const Chooser& chooser : choosers_)
        if (chooser.event != no_event && chooser.source < absent)
          certain.add(chooser.event, chooser.event), certain.add(chooser.source, chooser.source);
      if (certain != view.graph.certain) view.graph.certain = certain, view.evaluator.certain_changed();
    }
    open_reads(view);
    view.orders.start(forced_order());
    if (flag_ && !view.evaluator.fails(*flag_, Upper)) return false;
    view.evaluator.settled = settled_;
    if (view.evaluator.failed_axiom()) return false;
    if (settle) view.evaluator.settle_axioms();
    settled_ = view.evaluator.settled;
    return true;
  }

  // How many ways there are to go on, counted only as far as matters.
  size_t extensions(size_t decided, size_t end = SIZE_MAX) const {
    size_t count = 1;
    for (size_t index = decided; index < std::min(end, choosers_.size()) && count < many_extensions; ++index)
      count *= unfolding_.locations[choosers_[index].location].writes.size();
    return count;
  }

  bool survives_pruning(size_t decided) {
    if (!task_.options.reductions || decided > read_count_) return true;
    const size_t ways = extensions(decided);
    const bool unsettled = size_t(std::popcount(settled_)) < task_.model.axioms.size();
    if (decided == 0 ? flag_ || ways >= worth_pruning : ways >= worth_pruning && (flag_ || unsettled))
      return plausible(ways >= worth_pruning * (decided ? 8 : 1));
    return decided == 0 || !forced_ || (forced_->clear(), force_order(choosers_[decided - 1].location));
  }

  // Rises in the order in which the first choices are tried.
  uint64_t branch_number() const {
    uint64_t number = 0;
    for (const Chooser& chooser : std::span(choosers_).first(branch_depth_)) {
      const std::vector<uint32_t>& writes = unfolding_.locations[chooser.location].writes;
      number = number * (writes.size() + 1) +
               (chooser.source == absent ? 0 : 1 + (std::ranges::find(writes, chooser.source) - writes.begin()));
    }
    return number;
  }

  bool choose(size_t index) {
    step();
    if (share_ && index == branch_depth_ && !share_->takes(branch_number(), steps_)) return false;
    if (!feasible(index) || !survives_pruning(index)) return false;
    if (index == choosers_.size()) return settle_cycles();
    const uint64_t settled = settled_;
    Chooser& chooser = choosers_[index];
    const bool is_read = chooser.event != no_event;
    const auto happens = is_read ? value_of(unfolding_.details[chooser.event].guard) : 1;
    const auto attempt = [&](uint32_t source) {
      chooser.source = source;
      settled_ = settled;
      graph_is_current_ &= !is_read;
      return choose(index + 1);
    };
    const bool done = (happens != 1U && attempt(absent)) ||
                      (happens != 0U && std::ranges::any_of(unfolding_.locations[chooser.location].writes, attempt));
    chooser.source = undecided;
    return done;
  }

  // Other solutions may take other paths, so only what does not rest on the guesses can rule them out.
  bool cycle_is_plausible() {
    assign_values();
    View& view = partial();
    Relation& real = view.graph[Choice::TrueDependency];
    dependencies_.for_each([&](uint32_t read, uint32_t write) {
      if (values_(unfolding_.true_dependency(read, write))) real.add(read, write);
    });
    view.evaluator.changed(Choice::TrueDependency);
    const std::vector<Guess> guesses = std::exchange(guesses_, {});
    ++epoch_;
    const bool allowed = plausible(false);
    guesses_ = guesses;
    real.reset(real.size());
    view.evaluator.changed(Choice::TrueDependency);
    return allowed;
  }

  // A value may depend on itself through load buffering. If the dependency is false, any guess
  // leads to the one solution. If it is real and the model allows it, there may be many. A few
  // trials tell the two apart as well as `true-dep` does, and so only for models that use it.
  bool settle_cycles() {
    on_cycle_ = {};
    ++epoch_;
    if (std::ranges::all_of(choosers_,
                            [&](const Chooser& chooser) { return value_of(chooser.variable).has_value(); })) {
      const bool solved = std::ranges::all_of(
          guesses_, [&](const Guess& guess) { return variable_value(guess.variable) == guess.bits; });
      if (guesses_.empty()) return visit_();
      const bool is_solution = feasible(choosers_.size()) && solved;
      const bool may_have_others =
          !task_.model.uses(Choice::TrueDependency) || std::ranges::count(guesses_, true, &Guess::real);
      if (may_have_others && cycle_is_plausible()) throw Undecided("the model lets values come from thin air");
      graph_is_current_ = false;
      return !may_have_others && is_solution && visit_();
    }
    if (on_cycle_.known()) throw Undecided("values depend on each other in a way that cannot be enumerated");
    const Value variable = on_cycle_;
    guesses_.push_back({variable, 0, false});
    const auto image = [&](uint64_t bits) {
      guesses_.back().bits = bits;
      ++epoch_;
      return variable_value(variable);
    };
    const auto from_zero = image(0);
    const bool real = !from_zero || from_zero != image(*from_zero) || from_zero != image(*from_zero + 1) ||
                      from_zero != image(~*from_zero);
    guesses_.back() = {variable, from_zero.value_or(0), real};
    const bool done = settle_cycles();
    guesses_.pop_back();
    return done;
  }

  void update_graph() {
    set_reads_from(graph_[Choice::ReadsFrom], false);
    graph_.possible[unsigned(Choice::ReadsFrom)] = {};
    cat::Evaluator& evaluator = whole_.evaluator;
    evaluator.changed(Choice::ReadsFrom);
    graph_is_current_ = true;
    if (only_choices_vary_) return;
    const Relation before = graph_.present;
    assign_values();
    derive_relations(unfolding_, values_, dependencies_, graph_);
    evaluator.changed(Choice::Barrier);
    evaluator.changed(Choice::TrueDependency);
    if (graph_.present == before) return;
    graph_[Choice::FenceOrder].reset(graph_.events.size());
    graph_.possible[unsigned(Choice::FenceOrder)] = {};
    evaluator.events_changed();
    whole_.orders.prepare();
  }

  void assign_values() {
    values_.clear();
    for (const Chooser& chooser : choosers_) values_.assign(chooser.variable, value_of(chooser.variable).value_or(0));
  }

  bool consistent(const cat::Axiom* flag) {
    if (!force_orders()) return false;
    if (!graph_is_current_) update_graph();
    whole_.evaluator.settled = settled_;
    last_writes_.clear();
    for (size_t index = read_count_; index < choosers_.size(); ++index) last_writes_.push_back(choosers_[index].source);
    return whole_.orders.complete(forced_order(), last_writes_, flag);
  }

  struct Guess {
    Value variable;
    uint64_t bits;
    bool real;
  };

  const Task& task_;
  Unfolding& unfolding_;
  Terms& terms_;
  View whole_;
  Graph& graph_ = whole_.graph;
  std::optional<View> partial_;
  std::optional<ForcedOrder> forced_;
  ForcedOrder::Writes writes_;
  std::vector<std::vector<uint32_t>> accesses_;  // by location
  uint64_t budget_, steps_ = 0, fruitful_step_ = 0, epoch_ = 0;
  Valuation values_;
  Relation dependencies_;
  std::vector<Chooser> choosers_;
  size_t read_count_ = 0, branch_depth_ = 0;
  const Share* share_ = nullptr;
  std::vector<uint32_t> first_chooser_, last_writes_;
  std::vector<Memo> memo_;
  std::vector<Guess> guesses_;
  Value goal_, on_cycle_, resolving_;
  const cat::Axiom* flag_ = nullptr;
  uint64_t settled_ = 0;  // the axioms that hold in every extension of the choices so far
  std::function<bool()> visit_;
  bool events_fixed_ = true, only_choices_vary_ = true, graph_is_current_ = false;
};

}  // namespace

std::unique_ptr<Finder> make_enumerator(const Task& task, Unfolding& unfolding, uint64_t budget) {
  if (unfolding.terms.size() > max_terms) throw Undecided("the test is too large to enumerate");
  return std::make_unique<Enumerator>(task, unfolding, budget);
}

}  // namespace warpproof
