#include "verifier/smt/theory.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "verifier/smt/alarm.hpp"
#include "verifier/smt/translation.hpp"

namespace warpproof::smt {

using z3::expr;

struct Theory::State {
  explicit State(Terms& all) : terms(all) {}

  expr lookup(Value term) { return term.known() ? literal(context, term) : translated[term.id]; }

  // Programs add zero to read a float atomically, or to be rid of a negative zero.
  expr plus_zero(FloatLayout layout, const expr& value) {
    const auto bits = [&](uint64_t number) { return context.bv_val(number, layout.width()); };
    return z3::ite(z3::ugt(value & bits(layout.sign() - 1), bits(layout.infinity())), bits(layout.nan()),
                   z3::ite(value == bits(layout.sign()), bits(0), value));
  }

  // An integer becomes a float of its own sign, and never a NaN.
  expr from_integer(const Operation& operation, const expr& integer, const expr& arbitrary) {
    const FloatLayout layout = layout_of(operation.target);
    const expr infinity = context.bv_val(layout.infinity(), layout.width());
    expr size = z3::ite(z3::ule(arbitrary, infinity), arbitrary, infinity);
    if (operation.op == Op::UnsignedToFloat) return size;
    return z3::ite(integer < 0, size | context.bv_val(layout.sign(), layout.width()), size);
  }

  expr uninterpreted(const Terms::Node& node) {
    const Operation& operation = node.operation;
    z3::sort_vector domain(context);
    z3::expr_vector operands(context);
    for (unsigned i = 0; i < arity(operation.op); ++i) {
      operands.push_back(lookup(node.operands[i]));
      domain.push_back(operands.back().get_sort());
    }
    constexpr std::string_view kinds[] = {"add",     "mul",       "div",         "fma",         "sqrt",         "round",
                                          "convert", "to_signed", "to_unsigned", "from_signed", "from_unsigned"};
    const z3::func_decl function =
        context.function(fmt::format("float_{}_{}_{}_{}{}{}", kinds[unsigned(operation.op) - unsigned(Op::FloatAdd)],
                                     operation.from, operation.width, unsigned(operation.format),
                                     unsigned(operation.target), unsigned(operation.rounding))
                             .c_str(),
                         domain, context.bv_sort(operation.width));
    if (operation.op == Op::FloatAdd && operation.rounding == Rounding::Nearest && node.operands[1].is(0))
      return plus_zero(layout_of(operation.format), operands[0]);
    if (operation.op >= Op::SignedToFloat) return from_integer(operation, operands[0], function(operands));
    if (operation.op != Op::FloatAdd && operation.op != Op::FloatMul) return function(operands);
    const expr ordered = z3::ule(operands[0], operands[1]);
    return function(z3::ite(ordered, operands[0], operands[1]), z3::ite(ordered, operands[1], operands[0]));
  }

  expr expression(Value root) {
    translated.resize(terms.size(), expr(context));
    terms.walk(
        root, [&](Value term) { return bool(Z3_ast(translated[term.id])); },
        [&](Value term) {
          const Terms::Node& node = terms[term];
          const auto& [a, b, c] = node.operands;
          translated[term.id] =
              node.is_variable()          ? declare(context, fmt::format("{}_{}", names[term.id], term.id), term.width)
              : rounds(node.operation.op) ? uninterpreted(node)
                                          : translate(node.operation, lookup(a), lookup(b), lookup(c));
        });
    return lookup(root);
  }

  // SMT-LIB cannot take a float's bits, so the result is stated through the opposite conversion.
  expr ieee_meaning(Value term) {
    const auto& [operation, operands] = terms[term];
    const expr result = lookup(term);
    const expr exact = translate(operation, lookup(operands[0]), lookup(operands[1]), lookup(operands[2]));
    if (!exact.is_ite() || exact.arg(2).decl().decl_kind() != Z3_OP_FPA_TO_IEEE_BV) return result == exact;
    const expr number = exact.arg(2).arg(0);
    return z3::ite(exact.arg(0), result == exact.arg(1), result.mk_from_ieee_bv(number.get_sort()) == number);
  }

  std::vector<Value> roundings_in(Value formula) const {
    std::vector<Value> found = terms.subterms(formula);
    std::erase_if(found, [&](Value term) { return !rounds(terms[term].operation.op); });
    return found;
  }

  void add(Value formula) {
    solver.add(expression(formula));
    if (roundings == Roundings::Ieee)
      for (const Value term : roundings_in(formula)) undefined.emplace(term.id, term);
  }

  // An operation gets its costly IEEE meaning only once a model has it wrong.
  bool define_wrong_roundings() {
    return std::erase_if(undefined, [&](const auto& entry) {
      const auto& [operation, operands] = terms[entry.second];
      const auto bits = [&](Value of) { return of.known() ? of.bits : read(*model, lookup(of)); };
      if (bits(entry.second) == evaluate(operation, bits(operands[0]), bits(operands[1]), bits(operands[2])))
        return false;
      solver.add(ieee_meaning(entry.second));
      return true;
    });
  }

  bool check(const z3::expr_vector& assumed, const Deadline& deadline) try {
    do {
      deadline.check();
      context.set("timeout", int(std::min(deadline.remaining(), 1e6) * 1000) + 1);
      const Alarm alarm(context, deadline);
      const z3::check_result answer = solver.check(assumed);
      if (answer == z3::unsat) return false;
      if (answer == z3::unknown) {
        if (solver.reason_unknown() == "interrupted from keyboard") interrupted = true;
        deadline.check();
        throw Undecided("Z3 gave up: " + solver.reason_unknown());
      }
      model = solver.get_model();
    } while (define_wrong_roundings());
    return true;
  } catch (const z3::exception& problem) {
    deadline.check();
    throw Undecided(std::string("Z3 gave up: ") + problem.msg());
  }

  // The real number that a finite float stands for. Only zero, signs and constants are spelt out.
  expr real(Value term, Format format) {
    const FloatLayout layout = layout_of(format);
    const expr bits = expression(term), zero = context.real_val(0);
    const expr magnitude = bits.extract(layout.width() - 2, 0);
    const expr size = context.function(fmt::format("magnitude_{}", unsigned(format)).c_str(), magnitude.get_sort(),
                                       context.real_sort())(magnitude);
    return z3::ite(magnitude == 0, zero, z3::ite(bits < 0, -size, size));
  }

  expr constants_have_their_values(const std::vector<Value>& floats, Format format) {
    const FloatLayout layout = layout_of(format);
    const z3::sort sort = context.fpa_sort(layout.exponent_bits, layout.fraction_bits + 1);
    expr all = context.bool_val(true);
    for (const Value term : floats)
      if (term.known() && (term.bits & layout.infinity()) != layout.infinity())
        all = all && real(term, format) ==
                         expr(context, Z3_mk_fpa_to_real(context, lookup(term).mk_from_ieee_bv(sort))).simplify();
    return all;
  }

  Value stand_in(const expr& formula) {
    const Value variable = terms.variable(1);
    translated.resize(terms.size(), expr(context));
    translated[variable.id] = formula;
    return variable;
  }

  Terms& terms;
  z3::context context;
  z3::solver solver{context, z3::solver::simple()};
  std::optional<z3::model> model;
  std::vector<expr> translated;
  std::map<uint32_t, std::string> names;
  std::map<uint32_t, Value> undefined;
  Roundings roundings = Roundings::Arbitrary;
};

Theory::Theory(Terms& terms) : state_(std::make_unique<State>(terms)) {
  state_->solver.set("core.minimize", true);
  state_->solver.set("relevancy", 0U);
  state_->solver.push();
}

Theory::~Theory() = default;

Value Theory::same_real_sum(const std::vector<Value>& left, const std::vector<Value>& right, Format format) {
  State& state = *state_;
  const auto sum = [&](const std::vector<Value>& floats) {
    expr total = state.context.real_val(0);
    for (const Value term : floats) total = total + state.real(term, format);
    return total;
  };
  return state.stand_in(
      z3::implies(state.constants_have_their_values(left, format) && state.constants_have_their_values(right, format),
                  sum(left) == sum(right)));
}

Value Theory::gives_real_result(Value term) {
  State& state = *state_;
  const auto [operation, operands] = state.terms[term];
  const auto operand = [&state, &operation = operation, &operands = operands](unsigned index) {
    return state.real(operands[index], operation.format);
  };
  expr exact(state.context);
  switch (operation.op) {
    case Op::FloatAdd: exact = operand(0) + operand(1); break;
    case Op::FloatMul: exact = operand(0) * operand(1); break;
    case Op::FloatFma: exact = operand(0) * operand(1) + operand(2); break;
    case Op::FloatToFloat: exact = operand(0); break;
    default: return truth(true);
  }
  const std::vector<Value> used(operands.begin(), operands.begin() + arity(operation.op));
  return state.stand_in(state.constants_have_their_values(used, operation.format) &&
                        state.real(term, operation.target) == exact);
}

void Theory::suppose(const std::vector<Value>& premises, Roundings roundings) {
  State& state = *state_;
  state.solver.pop();
  state.solver.push();
  state.undefined.clear();
  state.roundings = roundings;
  for (const Value premise : premises)
    if (!premise.is(1)) state.add(premise);
}

bool Theory::possible(Value formula, const Deadline& deadline) {
  state_->add(formula);
  return !formula.is(0) && state_->check(z3::expr_vector(state_->context), deadline);
}

uint64_t Theory::value(Value term) {
  return term.known() ? term.bits : read(state_->model.value(), state_->expression(term));
}

std::optional<std::vector<size_t>> Theory::contradicting(const std::vector<Value>& extra, const Deadline& deadline) {
  State& state = *state_;
  z3::expr_vector switches(state.context);
  std::map<unsigned, size_t> index_of;
  for (size_t i = 0; i < extra.size(); ++i) {
    if (extra[i].is(1)) continue;
    const Value on = state.terms.variable(1);
    state.add(state.terms.implies(on, extra[i]));
    switches.push_back(state.expression(on));
    index_of[switches.back().id()] = i;
  }
  if (state.check(switches, deadline)) return std::nullopt;
  std::vector<size_t> core;
  for (const expr& on : state.solver.unsat_core()) core.push_back(index_of.at(on.id()));
  return core;
}

void Theory::name(Value variable, const std::string& text) {
  std::string& plain = state_->names[variable.id];
  for (const char letter : text) plain += std::isalnum(uint8_t(letter)) ? letter : '_';
}

std::string Theory::script(const std::vector<Value>& formulas, Roundings roundings) {
  State& state = *state_;
  std::vector<expr> asserted;
  std::set<uint32_t> defined;
  for (const Value formula : formulas) {
    if (formula.is(1)) continue;
    asserted.push_back(state.expression(formula));
    if (roundings == Roundings::Ieee)
      for (const Value term : state.roundings_in(formula))
        if (defined.insert(term.id).second) asserted.push_back(state.ieee_meaning(term));
  }
  if (asserted.empty()) asserted.push_back(state.context.bool_val(true));
  // A solver would print the formulas as it has simplified them, which the reader must not have to trust.
  const std::vector<Z3_ast> raw(asserted.begin(), asserted.end());
  return std::string("(set-logic ALL)\n") + Z3_benchmark_to_smtlib_string(state.context, nullptr, "", "unknown", "",
                                                                          raw.size() - 1, raw.data(), raw.back());
}

}  // namespace warpproof::smt
