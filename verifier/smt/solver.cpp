#include "verifier/smt/solver.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>

#include "verifier/smt/alarm.hpp"
#include "verifier/smt/translation.hpp"

namespace warpproof::smt {

namespace {

[[noreturn]] void give_up(const std::string& reason) {
  if (reason == "timeout" || reason == "canceled") throw Exhausted("time ran out (see --timeout)");
  throw Exhausted(reason.find("memory") != std::string::npos ? "memory ran out (see --memory)"
                                                             : "Z3 gave up: " + reason);
}

// A rounding operation on known operands.
struct Lesson {
  Operation operation;
  std::array<uint64_t, 3> operands;

  bool operator==(const Lesson&) const = default;
  friend size_t hash_value(const Lesson& lesson) { return boost::hash_value(lesson.operands); }
};

}  // namespace

struct Solver::State {
  State(const Terms& all, Floats mode)
      : terms(all),
        floats(mode),
        solver(mode == Floats::Exact ? z3::tactic(context, "qffpbv").mk_solver() : z3::solver(context, "QF_BV")) {}

  z3::expr lookup(Value term) { return term.known() ? literal(context, term) : translated[term.id]; }

  z3::expr expression(Value root) {
    translated.resize(terms.size(), z3::expr(context));
    terms.walk(
        root, [&](Value term) { return bool(Z3_ast(translated[term.id])); },
        [&](Value term) {
          const Terms::Node& node = terms[term];
          const bool learned = floats == Floats::OnDemand && rounds(node.operation.op);
          const auto& [a, b, c] = node.operands;
          translated[term.id] = node.is_variable() || learned
                                    ? declare(context, "v" + std::to_string(term.id), term.width)
                                    : translate(node.operation, lookup(a), lookup(b), lookup(c));
          if (node.is_variable() || learned) unknowns.emplace_back(term, translated[term.id].decl());
          if (learned) roundings.push_back(term);
        });
    return lookup(root);
  }

  void teach(const Lesson& taught) {
    const auto& [operation, operands] = taught;
    const uint64_t result = evaluate(operation, operands[0], operands[1], operands[2]);
    for (const Value term : roundings) {
      if (terms[term].operation != operation) continue;
      z3::expr_vector premises(context);
      for (unsigned i = 0; i < arity(operation.op); ++i) {
        const Value operand = terms[term].operands[i];
        premises.push_back(lookup(operand) == literal(context, constant(operands[i], operand.width)));
      }
      solver.add(z3::implies(z3::mk_and(premises), lookup(term) == literal(context, constant(result, term.width))));
    }
  }

  Lesson lesson(Value term, const Valuation& values) const {
    const auto& [operation, operands] = terms[term];
    return {operation, {values(operands[0]), values(operands[1]), values(operands[2])}};
  }

  z3::expr selector(Value goal) {
    if (const auto known = goals.find(goal.id); known != goals.end()) return known->second;
    const z3::expr wanted = declare(context, "goal" + std::to_string(goal.id), 1);
    solver.add(z3::implies(wanted, expression(goal)));
    return goals.emplace(goal.id, wanted).first->second;
  }

  // Setting a parameter costs more than a small query, so a slightly stale limit is kept.
  void limit_time(const Deadline& deadline) {
    constexpr double slack = 0.1;
    const double remaining = std::min(deadline.remaining(), 1e6);
    if (remaining <= time_limit && remaining > time_limit - slack) return;
    time_limit = remaining;
    context.set("timeout", int(remaining * 1000) + 1);
  }

  Valuation read_model() {
    const z3::model model = solver.get_model();
    Valuation values(terms);
    for (const auto& [term, declaration] : unknowns) {
      const Z3_ast given = Z3_model_get_const_interp(context, model, declaration);
      values.assign(term, given ? read(model, z3::expr(context, given)) : 0);
    }
    return values;
  }

  const Terms& terms;
  Floats floats;
  z3::context context;
  z3::solver solver;
  std::vector<z3::expr> translated;
  std::vector<std::pair<Value, z3::func_decl>> unknowns;
  std::vector<Value> roundings;
  boost::unordered_flat_set<Lesson> learned_ahead;
  std::map<uint32_t, z3::expr> goals;
  double time_limit = 0;
};

Solver::Solver(const Terms& terms, Floats floats) : state_(std::make_unique<State>(terms, floats)) {}
Solver::~Solver() = default;

void Solver::require(Value holds) try {
  if (!holds.is(1)) state_->solver.add(state_->expression(holds));
} catch (const z3::exception& problem) {
  give_up(problem.msg());
}

void Solver::require_any(const std::vector<Value>& alternatives) try {
  if (std::ranges::count(alternatives, truth(true))) return;
  z3::expr_vector any(state_->context);
  for (const Value alternative : alternatives)
    if (!alternative.known()) any.push_back(state_->expression(alternative));
  state_->solver.add(any.empty() ? state_->context.bool_val(false) : z3::mk_or(any));
} catch (const z3::exception& problem) {
  give_up(problem.msg());
}

std::optional<Valuation> Solver::solve(Value goal, const Deadline& deadline) {
  for (;;)
    if (auto values = propose({goal}, deadline); !values || !correct_roundings(*values)) return values;
}

bool Solver::correct_roundings(const Valuation& proposal) {
  boost::unordered_flat_set<Lesson> taught;
  for (const Value term : state_->roundings) {
    const Lesson lesson = state_->lesson(term, proposal);
    const auto& [a, b, c] = lesson.operands;
    if (proposal(term) != evaluate(lesson.operation, a, b, c) && taught.insert(lesson).second) state_->teach(lesson);
  }
  return !taught.empty();
}

bool Solver::learn_roundings(const Valuation& values) {
  const size_t before = state_->learned_ahead.size();
  for (const Value term : state_->roundings)
    if (const Lesson lesson = state_->lesson(term, values); state_->learned_ahead.insert(lesson).second)
      state_->teach(lesson);
  return state_->learned_ahead.size() > before;
}

std::optional<Valuation> Solver::propose(const std::vector<Value>& goals, const Deadline& deadline) try {
  if (std::ranges::count(goals, truth(false))) return std::nullopt;
  deadline.check();
  State& state = *state_;
  z3::expr_vector assumed(state.context);
  const bool incremental = state.floats == Floats::OnDemand;
  if (!incremental) state.solver.push();
  for (const Value goal : goals)
    if (incremental) assumed.push_back(state.selector(goal));
    else state.solver.add(state.expression(goal));
  state.limit_time(deadline);
  const Alarm alarm(state.context, deadline);
  const z3::check_result answer = state.solver.check(assumed);
  if (answer == z3::unknown) {
    const std::string reason = state.solver.reason_unknown();
    if (reason == "interrupted from keyboard") interrupted = true;
    deadline.check();
    give_up(reason);
  }
  std::optional<Valuation> values;
  if (answer == z3::sat) values = state.read_model();
  if (!incremental) state.solver.pop();
  return values;
} catch (const z3::exception& problem) {
  give_up(problem.msg());
}

std::string z3_version() { return Z3_get_full_version(); }

void limit_memory(uint64_t bytes) { z3::set_param("memory_max_size", std::to_string(bytes >> 20).c_str()); }

}  // namespace warpproof::smt
