#include "verifier/cat/evaluator.hpp"

namespace warpproof::cat {

Evaluator::Evaluator(const Model& model, const Graph& graph)
    : model_(model), graph_(graph), values_(model.nodes.size()), valid_(model.nodes.size()) {
  inputs_.reserve(model.nodes.size());
  for (const Node& node : model.nodes) inputs_.push_back(node.inputs | 1ULL << events_bit);
  events_changed();
}

void Evaluator::invalidate(Inputs inputs, unsigned bounds) {
  uint8_t* valid = valid_.data();
  for (const Inputs depends : inputs_) *valid++ &= depends & inputs ? ~bounds : 3;
  open_ = graph_.certain.size() ? 1ULL << events_bit : 0;
  for (unsigned choice = 0; choice < choice_count; ++choice)
    if (graph_.possible[choice].size()) open_ |= input_of(Choice(choice));
}

void Evaluator::certain_changed() {
  for (size_t node = 0; node < valid_.size(); ++node)
    if (model_.nodes[node].kind != Node::Primitive) valid_[node] = 0;
}

const Relation& Evaluator::value(NodeId id, Bound bound) {
  if (!(inputs_[id] & open_)) bound = Lower;
  Relation& result = values_[id][bound];
  if (valid_[id] >> bound & 1) return result;
  const Node& node = model_.nodes[id];
  if (node.kind == Node::Recursive) solve(node.group, bound);
  else compute(node, bound, result);
  valid_[id] |= 1 << bound;
  return result;
}

void Evaluator::solve(uint32_t group, Bound bound) {
  const std::vector<NodeId>& members = model_.groups[group];
  for (const NodeId member : members) values_[member][bound].reset(graph_.events.size());
  for (bool growing = true; growing;) {
    growing = false;
    for (const NodeId member : members) {
      invalidate(1ULL << (first_group_bit + group), 1 << bound);
      for (const NodeId other : members) valid_[other] |= 1 << bound;
      const Relation& next = value(model_.nodes[member].left, bound);
      if (next == values_[member][bound]) continue;
      values_[member][bound] = next;
      growing = true;
    }
  }
}

void Evaluator::compute_primitive(const Primitive& primitive, Bound bound, Relation& result) {
  const uint32_t size = graph_.events.size();
  if (primitive.choice) {
    const Relation& possible = graph_.possible[unsigned(*primitive.choice)];
    result = bound == Upper && possible.size() ? possible : graph_[*primitive.choice];
    return;
  }
  result.reset(size);
  for (uint32_t a = 0; a < size; ++a) {
    if (!graph_.present.has(a)) continue;
    if (primitive.member && primitive.member(graph_, graph_.events[a])) result.add(a, a);
    for (uint32_t b = 0; b < size && primitive.related; ++b)
      if (graph_.present.has(b) && primitive.related(graph_, a, b)) result.add(a, b);
  }
}

// Bounds are about pairs whose two events both happen, so a lower bound may pass only through
// events that always do.
void Evaluator::compute(const Node& node, Bound bound, Relation& result) {
  if (node.kind == Node::Empty) return result.reset(graph_.events.size());
  if (node.kind == Node::Primitive) return compute_primitive(*node.primitive, bound, result);
  const Relation* through = bound == Lower && graph_.certain.size() ? &graph_.certain : nullptr;
  // The side that does not vary is often empty, and then the other is not needed.
  const bool conjunctive = node.kind == Node::Intersection || node.kind == Node::Sequence;
  if (conjunctive && inputs_[node.right] == 1ULL << events_bit && value(node.right, bound).empty())
    return result.reset(graph_.events.size());
  const Relation& left = value(node.left, bound);
  if (node.kind != Node::Union && left.empty()) return result.reset(left.size());
  switch (node.kind) {
    case Node::Union: return (result = left).unite(value(node.right, bound));
    case Node::Intersection: return (result = left).intersect(value(node.right, bound));
    case Node::Difference: return (result = left).subtract(value(node.right, Bound(!bound)));
    case Node::Sequence: return result.compose(left, value(node.right, bound), through);
    case Node::Product: return result.multiply(left, value(node.right, bound));
    case Node::Inverse: return result.invert(left);
    case Node::Closure: return (result = left).close(through);
    default:
      result.reset(left.size());
      left.for_each([&](uint32_t from, uint32_t to) {
        if (!through || through->has(to) || from == to) result.add(from, from);
      });
  }
}

bool Evaluator::fails(const Axiom& axiom, Bound bound) {
  const Relation* relation = &value(axiom.relation, bound);
  if (bound == Lower && graph_.certain.size()) {
    masked_.multiply(graph_.certain, graph_.certain);
    masked_.intersect(*relation);
    relation = &masked_;
  }
  if (axiom.test == Test::Empty) return !relation->empty();
  return !(axiom.test == Test::Acyclic ? relation->acyclic() : relation->irreflexive());
}

void Evaluator::settle_axioms() {
  for (size_t index = 0; index < std::min<size_t>(model_.axioms.size(), 64); ++index)
    if (!(settled >> index & 1) && !fails(model_.axioms[index], Upper)) settled |= 1ULL << index;
}

// The axiom that failed last is the likeliest to fail again.
const Axiom* Evaluator::failed_axiom() {
  const size_t count = model_.axioms.size();
  for (size_t tried = 0; tried < count; ++tried) {
    const size_t index = (last_failed_ + tried) % count;
    if (index < 64 && settled >> index & 1) continue;
    if (fails(model_.axioms[index])) return &model_.axioms[last_failed_ = index];
  }
  return nullptr;
}

}  // namespace warpproof::cat
