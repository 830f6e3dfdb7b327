#include "verifier/smt/solver.hpp"

#include <set>

#include "verifier/smt/translation.hpp"

namespace warpproof::smt {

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
          if (node.is_variable()) variables.push_back(term);
          if (learned) roundings.push_back(term);
        });
    return lookup(root);
  }

  void teach(const Operation& operation, const std::array<uint64_t, 3>& operands) {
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

  // Whether the model had every rounding right.
  bool correct_roundings(const z3::model& model, const Valuation& values) {
    std::set<std::pair<Op, std::array<uint64_t, 3>>> taught;
    for (const Value term : roundings) {
      if (read(model, lookup(term)) == values(term)) continue;
      const auto& [operation, operands] = terms[term];
      const std::array<uint64_t, 3> bits{values(operands[0]), values(operands[1]), values(operands[2])};
      if (taught.emplace(operation.op, bits).second) teach(operation, bits);
    }
    return taught.empty();
  }

  const Terms& terms;
  Floats floats;
  z3::context context;
  z3::solver solver;
  std::vector<z3::expr> translated;
  std::vector<Value> variables, roundings;
  unsigned queries = 0;
};

Solver::Solver(const Terms& terms, Floats floats) : state_(std::make_unique<State>(terms, floats)) {}
Solver::~Solver() = default;

void Solver::require(Value holds) {
  if (!holds.is(1)) state_->solver.add(state_->expression(holds));
}

void Solver::require_any(const std::vector<Value>& alternatives) {
  if (std::ranges::count(alternatives, truth(true))) return;
  z3::expr_vector any(state_->context);
  for (const Value alternative : alternatives)
    if (!alternative.known()) any.push_back(state_->expression(alternative));
  state_->solver.add(z3::mk_or(any));
}

std::optional<Valuation> Solver::solve(Value goal, const Deadline& deadline) try {
  if (goal.is(0)) return std::nullopt;
  State& state = *state_;
  z3::expr_vector assumed(state.context);
  const bool incremental = state.floats == Floats::OnDemand;
  const z3::expr wanted = state.expression(goal);
  if (incremental) assumed.push_back(declare(state.context, "goal" + std::to_string(state.queries++), 1));
  else state.solver.push();
  state.solver.add(incremental ? z3::implies(assumed[0], wanted) : wanted);
  for (;;) {
    deadline.check();
    state.context.set("timeout", int(std::min(deadline.remaining(), 1e6) * 1000) + 1);
    const z3::check_result answer = state.solver.check(assumed);
    if (answer == z3::unknown) {
      const std::string reason = state.solver.reason_unknown();
      if (reason == "interrupted from keyboard") interrupted = true;
      deadline.check();
      throw Exhausted(reason == "timeout" || reason == "canceled" ? "time ran out (see --timeout)"
                                                                  : "Z3 gave up: " + reason);
    }
    std::optional<Valuation> values;
    if (answer == z3::sat) {
      const z3::model model = state.solver.get_model();
      values.emplace(state.terms);
      for (const Value variable : state.variables) values->assign(variable, read(model, state.lookup(variable)));
      if (!state.correct_roundings(model, *values)) continue;
    }
    if (!incremental) state.solver.pop();
    return values;
  }
} catch (const z3::exception& problem) {
  throw Exhausted(std::string("Z3 gave up: ") + problem.msg());
}

std::string z3_version() { return Z3_get_full_version(); }

void limit_memory(uint64_t bytes) { z3::set_param("memory_max_size", std::to_string(bytes >> 20).c_str()); }

}  // namespace warpproof::smt
