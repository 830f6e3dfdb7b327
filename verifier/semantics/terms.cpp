#include "verifier/semantics/terms.hpp"

#include <boost/unordered/unordered_flat_set.hpp>

#include "verifier/support/errors.hpp"

namespace warpproof {

namespace {

constexpr size_t max_terms = 20'000'000;

bool symmetric(Op op) {
  return op == Op::Add || op == Op::Mul || op == Op::And || op == Op::Or || op == Op::Xor || op == Op::Equal ||
         op == Op::FloatEqual || op == Op::FloatAdd || op == Op::FloatMul;
}

}  // namespace

size_t hash_value(const Terms::Node& node) {
  size_t hash = size_t(node.operation.op) << 8 | node.operation.width;
  for (const Value& operand : node.operands) boost::hash_combine(hash, operand.bits * 31 + operand.id);
  return hash;
}

Value Terms::variable(unsigned width) {
  nodes_.push_back({{Op::Resize, uint8_t(width)}, {}});
  return named(nodes_.size() - 1, width);
}

bool Terms::is(Value term, Op op) const {
  return !term.known() && !nodes_[term.id].is_variable() && nodes_[term.id].operation.op == op;
}

bool Terms::opposite(Value a, Value b) const {
  if (a.id > b.id) std::swap(a, b);
  return is(b, Op::Xor) && (*this)[b].operands[0] == a && (*this)[b].operands[1] == truth(true);
}

// (p and c) or (p and not c) is p. Without this, code after a branch would keep its guard.
std::optional<Value> Terms::join_paths(Value a, Value b) {
  if (!is(a, Op::And) || !is(b, Op::And)) return std::nullopt;
  const auto &left = (*this)[a].operands, &right = (*this)[b].operands;
  for (const unsigned i : {0, 1})
    for (const unsigned j : {0, 1})
      if (left[i] == right[j] && opposite(left[1 - i], right[1 - j])) return left[i];
  return std::nullopt;
}

std::optional<Value> Terms::simplify(Operation operation, Value a, Value b, Value c) {
  const bool logical = operation.width == 1;
  const auto inner = (*this)[a].operands;
  switch (operation.op) {
    case Op::And:
      if (logical && opposite(a, b)) return truth(false);
      break;
    case Op::Or:
      if (logical) return opposite(a, b) ? truth(true) : join_paths(a, b);
      break;
    case Op::Xor:
    case Op::Add:
      if (b.known() && is(a, operation.op) && inner[1].known())
        return apply(operation, inner[0], apply(operation, inner[1], b));
      break;
    case Op::Resize:
      if ((is(a, Op::Resize) || is(a, Op::SignExtend)) && operation.width <= a.width)
        return resize(inner[0], operation.width, is(a, Op::SignExtend));
      break;
    case Op::Equal:
      if (!b.known()) break;
      if (a.width == 1) return b.bits ? a : invert(a);
      if (is(a, Op::Select) && inner[1].known() && inner[2].known())
        return select(inner[0], equal(inner[1], b), equal(inner[2], b));
      if (is(a, Op::Resize) && inner[0].width < a.width && b.bits <= low_bits(inner[0].width))
        return equal(inner[0], b.bits);
      break;
    case Op::Select:
      if (logical && b.known()) return b.bits ? either(a, c) : both(invert(a), c);
      if (logical && c.known()) return c.bits ? implies(a, b) : both(a, b);
      break;
    default: break;
  }
  return std::nullopt;
}

Value Terms::record(Operation operation, Value a, Value b, Value c) {
  if (symmetric(operation.op) && a.id < b.id) std::swap(a, b);
  if (const auto simpler = simplify(operation, a, b, c)) return *simpler;
  const Node node{operation, {a, b, c}};
  const auto [entry, fresh] = ids_.try_emplace(node, nodes_.size());
  if (fresh) nodes_.push_back(node);
  if (nodes_.size() > max_terms) throw Undecided("the formula passed the limit of 20 million terms");
  return named(entry->second, operation.width);
}

std::vector<Value> Terms::subterms(Value root) const {
  boost::unordered_flat_set<uint32_t> seen;
  std::vector<Value> found;
  walk(
      root, [&](Value term) { return seen.contains(term.id); },
      [&](Value term) {
        seen.insert(term.id);
        found.push_back(term);
      });
  return found;
}

std::vector<Value> Terms::variables_in(Value root) const {
  std::vector<Value> found = subterms(root);
  std::erase_if(found, [&](Value term) { return !(*this)[term].is_variable(); });
  return found;
}

Value Terms::substitute(Value root, Substitution& replacements) {
  const auto replaced = [&](Value term) { return term.known() ? term : replacements.at(term.id); };
  walk(
      root, [&](Value term) { return replacements.contains(term.id); },
      [&](Value term) {
        const Node node = (*this)[term];
        const auto& [a, b, c] = node.operands;
        const Value result = node.is_variable() ? term : apply(node.operation, replaced(a), replaced(b), replaced(c));
        replacements.emplace(term.id, result);
      });
  return replaced(root);
}

void Valuation::assign(Value variable, uint64_t bits) {
  values_.resize(terms_->size());
  values_[variable.id] = bits;
}

uint64_t Valuation::operator()(Value term) const {
  if (term.known()) return term.bits;
  values_.resize(terms_->size());
  const auto value = [&](Value of) { return of.known() ? of.bits : values_[of.id].value_or(0); };
  terms_->walk(
      term, [&](Value of) { return values_[of.id].has_value(); },
      [&](Value of) {
        const Terms::Node& node = (*terms_)[of];
        const auto& [a, b, c] = node.operands;
        values_[of.id] = node.is_variable() ? 0 : evaluate(node.operation, value(a), value(b), value(c));
      });
  return value(term);
}

}  // namespace warpproof
