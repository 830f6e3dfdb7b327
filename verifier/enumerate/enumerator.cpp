#include "verifier/enumerate/enumerator.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include "verifier/enumerate/order_search.hpp"

namespace warpproof {

namespace {

constexpr uint32_t undecided = ~0U, absent = ~1U;
constexpr size_t max_terms = 20'000;

class Enumerator final : public Finder {
 public:
  Enumerator(const Task& task, Unfolding& unfolding, uint64_t budget)
      : task_(task),
        unfolding_(unfolding),
        terms_(unfolding.terms),
        graph_(unfolding.graph),
        evaluator_(task.model, graph_),
        orders_(task.model, graph_, evaluator_, [this] { step(); }),
        budget_(budget),
        values_(terms_) {
    if (terms_.size() > max_terms) throw Undecided("the test is too large to enumerate");
    if (task.model.uses(Choice::TrueDependency)) dependencies_ = unfolding.possible_dependencies();
    for (uint32_t event = 0; event < graph_.events.size(); ++event) {
      all_certain_ &= unfolding.details[event].guard.is(1);
      if (graph_.events[event].kind == EventKind::Read)
        choosers_.push_back({event, graph_.events[event].location, unfolding.details[event].value});
    }
    all_certain_ &= dependencies_.empty() && unfolding.meetings.empty();
    read_count_ = choosers_.size();
    orders_.prepare();
  }

  std::optional<Execution> find(Value goal, const cat::Axiom* flag) override {
    std::optional<Execution> found;
    if (flag && all_certain_ && !may_raise(*flag)) return found;
    run(goal, {}, [&] {
      if (!consistent(flag)) return false;
      found = {graph_, values_};
      found->graph.possible = {};
      return true;
    });
    return found;
  }

  std::vector<std::vector<uint64_t>> outcomes(Value goal) override {
    boost::unordered_flat_set<std::vector<uint64_t>> found;
    std::vector<uint64_t> outcome;
    run(goal, unfolding_.observed, [&] {
      outcome.clear();
      for (const Value term : unfolding_.observed) outcome.push_back(value_of(term).value_or(0));
      if (!found.contains(outcome) && consistent(nullptr)) found.insert(outcome);
      return false;
    });
    return {found.begin(), found.end()};
  }

 private:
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
    if (++steps_ > budget_) throw Undecided("the test has too many executions to enumerate");
    if (steps_ % 1024 == 0) task_.deadline.check();
  }

  bool may_raise(const cat::Axiom& flag) {
    choosers_.resize(read_count_);
    for (Chooser& chooser : choosers_) chooser.source = undecided;
    return plausible() && evaluator_.fails(flag, Upper);
  }

  // Calls `visit` for each choice of sources under which `goal` holds, until it returns true.
  void run(Value goal, const std::vector<Value>& also_needed, std::function<bool()> visit) {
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
    goal_ = goal;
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
      return guess != guesses_.end() ? guess->bits : variable_value(term);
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
    } else if (memo.state == Memo::Visiting && terms_[term].is_variable()) {
      on_cycle_ = term;
    }
    return memo.state == Memo::Known ? std::optional(memo.bits) : std::nullopt;
  }

  // Whether the choices so far can still agree with the threads' paths and the goal.
  bool feasible(size_t decided) {
    ++epoch_;
    for (size_t index = 0; index < decided && !all_certain_; ++index) {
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

  bool plausible() {
    set_reads_from(graph_[Choice::ReadsFrom], false);
    set_reads_from(graph_.possible[unsigned(Choice::ReadsFrom)], true);
    evaluator_.changed(Choice::ReadsFrom);
    graph_is_current_ = false;
    return orders_.plausible();
  }

  // Asking the model about part of an execution pays only if many executions extend it.
  bool worth_pruning(size_t decided) const {
    size_t extensions = 1;
    for (size_t index = decided; index < choosers_.size() && extensions < 64; ++index)
      extensions *= unfolding_.locations[choosers_[index].location].writes.size();
    return all_certain_ && task_.options.reductions && decided <= read_count_ && extensions >= 64;
  }

  bool choose(size_t index) {
    step();
    if (!feasible(index) || (index > 0 && worth_pruning(index) && !plausible())) return false;
    if (index == choosers_.size()) return settle_cycles();
    Chooser& chooser = choosers_[index];
    const bool is_read = chooser.event != no_event;
    const auto happens = is_read ? value_of(unfolding_.details[chooser.event].guard) : 1;
    const auto attempt = [&](uint32_t source) {
      chooser.source = source;
      graph_is_current_ &= !is_read;
      return choose(index + 1);
    };
    const bool done = (happens != 1U && attempt(absent)) ||
                      (happens != 0U && std::ranges::any_of(unfolding_.locations[chooser.location].writes, attempt));
    chooser.source = undecided;
    return done;
  }

  // A value may depend on itself through load buffering. If the dependency is false, any guess
  // leads to the one solution. If it is real and the model allows it, there may be many.
  bool settle_cycles() {
    on_cycle_ = {};
    ++epoch_;
    if (std::ranges::all_of(choosers_,
                            [&](const Chooser& chooser) { return value_of(chooser.variable).has_value(); })) {
      const bool solved = std::ranges::all_of(
          guesses_, [&](const Guess& guess) { return variable_value(guess.variable) == guess.bits; });
      if (guesses_.empty()) return visit_();
      if (!feasible(choosers_.size()) && solved) return false;
      graph_is_current_ = false;
      if (std::ranges::count(guesses_, true, &Guess::real) && consistent(nullptr))
        throw Undecided("the model lets values come from thin air");
      return solved && visit_();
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
    evaluator_.changed(Choice::ReadsFrom);
    graph_is_current_ = true;
    if (all_certain_) return;
    const Relation before = graph_.present;
    derive_relations(unfolding_, values_, dependencies_, graph_);
    evaluator_.changed(Choice::Barrier);
    evaluator_.changed(Choice::TrueDependency);
    if (graph_.present == before) return;
    graph_[Choice::FenceOrder].reset(graph_.events.size());
    graph_.possible[unsigned(Choice::FenceOrder)] = {};
    evaluator_.events_changed();
    orders_.prepare();
  }

  bool consistent(const cat::Axiom* flag) {
    values_.clear();
    for (const Chooser& chooser : choosers_) values_.assign(chooser.variable, value_of(chooser.variable).value_or(0));
    if (!graph_is_current_) update_graph();
    last_writes_.clear();
    for (size_t index = read_count_; index < choosers_.size(); ++index) last_writes_.push_back(choosers_[index].source);
    return orders_.complete(last_writes_, flag);
  }

  struct Guess {
    Value variable;
    uint64_t bits;
    bool real;
  };

  const Task& task_;
  Unfolding& unfolding_;
  Terms& terms_;
  Graph graph_;
  cat::Evaluator evaluator_;
  OrderSearch orders_;
  uint64_t budget_, steps_ = 0, epoch_ = 0;
  Valuation values_;
  Relation dependencies_;
  std::vector<Chooser> choosers_;
  size_t read_count_ = 0;
  std::vector<uint32_t> first_chooser_, last_writes_;
  std::vector<Memo> memo_;
  std::vector<Guess> guesses_;
  Value goal_, on_cycle_;
  std::function<bool()> visit_;
  bool all_certain_ = true, graph_is_current_ = false;
};

}  // namespace

std::unique_ptr<Finder> make_enumerator(const Task& task, Unfolding& unfolding, uint64_t budget) {
  return std::make_unique<Enumerator>(task, unfolding, budget);
}

}  // namespace warpproof
