#include "verifier/cat/guarantees.hpp"

namespace warpproof::cat {

namespace {
constexpr unsigned max_visits = 2000;
}

Guarantees::Guarantees(const Model& model, const Graph& graph, Evaluator& bounds)
    : model_(model), graph_(graph), bounds_(bounds), ordered_writes_(graph.events.size()) {
  for (const Axiom& axiom : model.axioms) examine(axiom);
}

bool Guarantees::is(NodeId id, Base base) const {
  const Node& node = model_.nodes[id];
  if (base != FromRead)
    return node.primitive && node.primitive->choice == (base == ReadsFrom ? Choice::ReadsFrom : Choice::Coherence);
  return node.kind == Node::Sequence && model_.nodes[node.left].kind == Node::Inverse &&
         is(model_.nodes[node.left].left, ReadsFrom) && is(node.right, Coherence);
}

// The pairs that `id` relates whenever `base` does.
Relation Guarantees::holding(NodeId id, Base base) {
  const Node& node = model_.nodes[id];
  Relation pairs;
  if (is(id, base)) {
    pairs.multiply(graph_.present, graph_.present);
  } else if (node.inputs == 1ULL << events_bit) {
    pairs = bounds_.value(id);
  } else if (node.kind == Node::Closure) {
    pairs = holding(node.left, base);
  } else if (node.kind == Node::Union || node.kind == Node::Intersection) {
    // Shared operands could make this walk exponential.
    if (++visits_ > max_visits) return Relation(graph_.events.size());
    pairs = holding(node.left, base);
    if (node.kind == Node::Union) pairs.unite(holding(node.right, base));
    else pairs.intersect(holding(node.right, base));
  } else {
    pairs.reset(graph_.events.size());
  }
  return pairs;
}

void Guarantees::examine(const Axiom& axiom) {
  const NodeId id = axiom.relation;
  if (axiom.test == Test::Acyclic)
    acyclic_.push_back({{holding(id, ReadsFrom), holding(id, Coherence), holding(id, FromRead)}, &bounds_.value(id)});
  if (axiom.test != Test::Empty) return;
  const Node& node = model_.nodes[id];
  for (const auto& [one, other] : {std::pair(node.left, node.right), std::pair(node.right, node.left)})
    if (const Node& path = model_.nodes[other]; node.kind == Node::Intersection && path.kind == Node::Sequence)
      atomicity_.push_back({&bounds_.value(one), holding(path.left, FromRead), holding(path.right, Coherence)});
  const Node& either_way = model_.nodes[node.right];
  if (node.kind == Node::Difference && either_way.kind == Node::Union && is(either_way.left, Coherence) &&
      model_.nodes[either_way.right].kind == Node::Inverse && is(model_.nodes[either_way.right].left, Coherence))
    ordered_writes_.unite(bounds_.value(node.left));
}

// Whether every edge that can join the two accesses is in the axiom's relation.
bool Guarantees::agree(const Acyclic& axiom, uint32_t a, uint32_t b) const {
  if (a == b) return true;
  if (graph_.events[a].thread == graph_.events[b].thread && !axiom.always->has(std::min(a, b), std::max(a, b)))
    return false;
  if (graph_.events[a].kind == EventKind::Read) std::swap(a, b);
  if (graph_.events[a].kind == EventKind::Read) return true;
  if (graph_.events[b].kind == EventKind::Read)
    return axiom.holding[ReadsFrom].has(a, b) && axiom.holding[FromRead].has(b, a);
  return axiom.holding[Coherence].has(a, b) && axiom.holding[Coherence].has(b, a) &&
         (model_.total_coherence || ordered_writes_.has(a, b) || ordered_writes_.has(b, a));
}

// Program order already keeps the thread's own writes out.
bool Guarantees::indivisible(uint32_t write, const std::vector<uint32_t>& writes) const {
  return std::ranges::any_of(atomicity_, [&](const Atomicity& axiom) {
    return axiom.pairs->has(write - 1, write) && std::ranges::all_of(writes, [&](uint32_t other) {
             return graph_.events[other].thread == graph_.events[write].thread ||
                    (axiom.first.has(write - 1, other) && axiom.second.has(other, write));
           });
  });
}

std::vector<uint32_t> Guarantees::sequential(const std::vector<uint32_t>& accesses) const {
  std::vector<uint32_t> writes, needed, loads;
  for (const uint32_t access : accesses) {
    const Event& event = graph_.events[access];
    if (event.is_initial()) continue;
    if (event.kind == EventKind::Write) writes.push_back(access);
    (event.kind == EventKind::Write || event.atomic ? needed : loads).push_back(access);
  }
  for (const uint32_t write : writes)
    if (graph_.events[write].atomic && !indivisible(write, writes)) return {};
  std::vector<uint32_t> best;
  for (const Acyclic& axiom : acyclic_) {
    std::vector<uint32_t> members = needed;
    const auto fits = [&](uint32_t access) {
      return std::ranges::all_of(members, [&](uint32_t member) { return agree(axiom, access, member); });
    };
    if (!std::ranges::all_of(needed, fits)) continue;
    for (const uint32_t load : loads)
      if (fits(load)) members.push_back(load);
    if (members.size() > best.size()) best = std::move(members);
  }
  std::ranges::sort(best);
  return best;
}

}  // namespace warpproof::cat
