// Evaluates the model once more, over shortest proofs instead of bits.
#include "verifier/explain/derivation.hpp"

#include <map>
#include <utility>

#include "verifier/cat/evaluator.hpp"

namespace warpproof::explain {

namespace {

using cat::Node;
using cat::NodeId;

constexpr size_t max_events = 256;
// rf^-1 costs next to nothing, so that fr counts as one edge.
constexpr uint32_t edge_cost = 16, source_cost = 1;

using ProofId = uint32_t;  // 0: the pair is not in the relation
struct Proof {
  NodeId node = 0;
  uint32_t from = 0, to = 0, cost = 0;
  ProofId first = 0, second = 0;
};
using Table = std::vector<ProofId>;

std::string spelling(const cat::Model& model, NodeId id, bool nested = false) {
  const Node& node = model.nodes[id];
  if (id == 0) return "0";
  if (!node.name.empty()) return node.name;
  const std::string left = spelling(model, node.left, true);
  if (node.kind == Node::Inverse) return left + "^-1";
  if (node.kind == Node::Closure) return left + "+";
  if (node.kind == Node::Domain) return "domain(" + left + ")";
  constexpr std::string_view symbols[] = {" | ", " & ", " \\ ", "; ", " * "};
  const std::string text = left + std::string(symbols[node.kind - Node::Union]) + spelling(model, node.right, true);
  return nested ? "(" + text + ")" : text;
}

class Deriver {
 public:
  Deriver(const cat::Model& model, const Graph& graph) : model_(model), evaluator_(model, graph) {
    for (uint32_t event = 0; event < graph.events.size(); ++event)
      if (graph.present.has(event)) events_.push_back(event);
    size_ = events_.size();
    for (const Node& node : model.nodes) is_path_.push_back(leads_somewhere(node));
  }

  bool too_large() const { return size_ > max_events; }

  std::optional<Derivation> pair(NodeId relation, uint32_t from, uint32_t to) {
    const auto index = [&](uint32_t event) { return std::ranges::lower_bound(events_, event) - events_.begin(); };
    return unfold(table(relation)[index(from) * size_ + index(to)], false);
  }

  std::optional<Derivation> failure(const cat::Axiom& axiom) {
    Table pairs = table(axiom.relation);
    if (axiom.test == cat::Test::Acyclic) close(pairs, 0);
    ProofId best = 0;
    for (const ProofId proof : pairs)
      if (proof && (axiom.test == cat::Test::Empty || proofs_[proof].from == proofs_[proof].to) &&
          beats(proofs_[proof].cost, best))
        best = proof;
    auto derivation = unfold(best, axiom.test != cat::Test::Empty);
    if (!derivation || axiom.test != cat::Test::Empty) return derivation;
    const Node& top = model_.nodes[axiom.relation];
    if (top.kind == Node::Difference) derivation->lacks = spelling(model_, top.right);
    if (top.kind == Node::Intersection && proofs_[best].first)
      derivation->also = spelling(model_, proofs_[proofs_[best].first].node == top.left ? top.right : top.left);
    return derivation;
  }

 private:
  // Relations such as `loc` only sift pairs; a reader wants the ones that order events.
  bool leads_somewhere(const Node& node) const {
    constexpr std::string_view orders[] = {"po", "rmw", "data", "addr", "ctrl", "launch"};
    if (node.kind == Node::Primitive) return node.primitive->choice || std::ranges::count(orders, node.primitive->name);
    if (node.kind == Node::Recursive) return true;
    if (node.kind == Node::Empty || node.kind == Node::Product || node.kind == Node::Domain) return false;
    return is_path_[node.left] || (node.kind != Node::Difference && is_path_[node.right]);
  }

  bool beats(uint32_t cost, ProofId proof) const { return !proof || cost < proofs_[proof].cost; }

  ProofId record(Proof proof) {
    proofs_.push_back(proof);
    return proofs_.size() - 1;
  }

  // Improves row `a` of `result` by the paths that pass through `middle`.
  void join(NodeId id, const Table& left, const Table& right, size_t a, size_t middle, Table& result) {
    const ProofId first = left[a * size_ + middle];
    for (size_t b = 0; first && b < size_; ++b) {
      const ProofId second = right[middle * size_ + b];
      const uint32_t cost = proofs_[first].cost + proofs_[second].cost;
      if (second && beats(cost, result[a * size_ + b]))
        result[a * size_ + b] = record({id, events_[a], events_[b], cost, first, second});
    }
  }

  void close(Table& pairs, NodeId id) {
    for (size_t middle = 0; middle < size_; ++middle)
      for (size_t a = 0; a < size_; ++a) join(id, pairs, pairs, a, middle, pairs);
  }

  // Proofs are replaced only by shorter ones, so none comes to rest on itself.
  void solve(uint32_t group) {
    const std::vector<NodeId>& members = model_.groups[group];
    for (const NodeId member : members) tables_[member].assign(size_ * size_, 0);
    for (bool improved = true; std::exchange(improved, false);)
      for (const NodeId member : members) {
        std::erase_if(tables_, [&](const auto& entry) {
          const Node& node = model_.nodes[entry.first];
          return node.kind != Node::Recursive && (node.inputs >> (cat::first_group_bit + group) & 1);
        });
        const Table& body = table(model_.nodes[member].left);
        for (size_t cell = 0; cell < body.size(); ++cell) {
          const Proof found = proofs_[body[cell]];
          if (!body[cell] || !beats(found.cost, tables_[member][cell])) continue;
          tables_[member][cell] = record({member, found.from, found.to, found.cost, body[cell]});
          improved = true;
        }
      }
  }

  // The operand's proof that stands for the pair in `cell`, for the operators that keep pairs whole.
  ProofId operand_proof(const Node& node, const Table& left, const Table& right, size_t cell) const {
    if (node.kind == Node::Inverse) return left[cell % size_ * size_ + cell / size_];
    const ProofId a = left[cell], b = right[cell];
    if (node.kind == Node::Union) return b && beats(proofs_[b].cost, a) ? b : a;
    if (node.kind != Node::Intersection) return a;
    if (!a || !b) return 0;
    if (is_path_[node.left] != is_path_[node.right]) return is_path_[node.left] ? a : b;
    return proofs_[a].cost >= proofs_[b].cost ? a : b;
  }

  Table compute(NodeId id) {
    const Node& node = model_.nodes[id];
    Table result(size_ * size_);
    const Relation holds = evaluator_.value(id);
    if (holds.empty()) return result;
    const bool is_leaf = node.kind == Node::Primitive || !is_path_[id];
    const Table &left = is_leaf ? result : table(node.left), &right = is_leaf ? result : table(node.right);
    if (!is_leaf && node.kind == Node::Sequence) {
      for (size_t cell = 0; cell < result.size(); ++cell) join(id, left, right, cell / size_, cell % size_, result);
      return result;
    }
    const bool finds_source = node.kind == Node::Inverse && model_.nodes[node.left].name == "rf";
    for (size_t cell = 0; cell < result.size(); ++cell) {
      const uint32_t from = events_[cell / size_], to = events_[cell % size_];
      if (!holds.has(from, to)) continue;
      if (is_leaf) result[cell] = record({id, from, to, from == to ? 0 : edge_cost});
      else if (const ProofId inner = operand_proof(node, left, right, cell))
        result[cell] = record({id, from, to, finds_source ? source_cost : proofs_[inner].cost, inner});
    }
    if (!is_leaf && node.kind == Node::Closure) close(result, id);
    return result;
  }

  const Table& table(NodeId id) {
    if (tables_.contains(id)) return tables_[id];
    if (model_.nodes[id].kind == Node::Recursive) solve(model_.nodes[id].group);
    else tables_.emplace(id, compute(id));
    return tables_[id];
  }

  // The parts that a proof strings together. A closure's inner joins are not definitions of their own.
  void split(ProofId id, NodeId within, std::vector<ProofId>& parts) const {
    const Proof& proof = proofs_[id];
    if (!proof.second || (proof.node != within && !model_.nodes[proof.node].name.empty())) return parts.push_back(id);
    split(proof.first, within, parts);
    split(proof.second, within, parts);
  }

  void append(ProofId id, bool backwards, NodeId parent, Derivation& out) const {
    const Proof& proof = proofs_[id];
    const Node& node = model_.nodes[proof.node];
    if (proof.cost == 0) return;
    if (!proof.first) return add_link(proof, backwards, out);
    const size_t first = out.links.size();
    const bool reversed = backwards != (node.kind == Node::Inverse);
    for (const ProofId part : {reversed ? proof.second : proof.first, reversed ? proof.first : proof.second})
      append(part, reversed, proof.node, out);
    if (node.name.empty() || proof.node == parent || backwards || first == out.links.size()) return;
    const size_t last = out.links.size() - 1;
    // Names such as rfe and po-loc add nothing to their one link.
    if (first == last && node.name.starts_with(out.links[first].relation)) return;
    if (out.spans.empty() || out.spans.back().first != first || out.spans.back().last != last)
      out.spans.push_back({first, last, {}});
    out.spans.back().names.push_back(node.name);
  }

  void add_link(const Proof& proof, bool backwards, Derivation& out) const {
    const std::string name = spelling(model_, proof.node);
    if (backwards) return out.links.push_back({proof.to, proof.from, name, true});
    if (name == "co" && !out.links.empty() && out.links.back().relation == "rf" && out.links.back().backwards)
      out.links.back() = {out.links.back().from, proof.to, "fr"};
    else out.links.push_back({proof.from, proof.to, name});
  }

  std::optional<Derivation> unfold(ProofId id, bool is_cycle) const {
    if (!id) return std::nullopt;
    std::vector<ProofId> parts;
    split(id, 0, parts);
    // A cycle reads best from its first thread's first event.
    const auto start = [&](ProofId part) {
      Derivation alone;
      append(part, false, 0, alone);
      return std::pair(alone.links.empty() || alone.links[0].relation != "po", proofs_[part].from);
    };
    if (is_cycle) std::ranges::rotate(parts, std::ranges::min_element(parts, {}, start));
    Derivation derivation{proofs_[parts.front()].from, proofs_[parts.back()].to};
    for (const ProofId part : parts) append(part, false, 0, derivation);
    return derivation;
  }

  const cat::Model& model_;
  cat::Evaluator evaluator_;
  std::vector<uint32_t> events_;
  size_t size_ = 0;
  std::vector<bool> is_path_;
  std::vector<Proof> proofs_{1};
  std::map<NodeId, Table> tables_;
};

}  // namespace

const cat::Model& sc_model() { return cat::load_model("sc"); }

std::optional<Derivation> derive_failure(const cat::Model& model, const Graph& graph, const cat::Axiom& axiom) {
  Deriver deriver(model, graph);
  return deriver.too_large() ? std::nullopt : deriver.failure(axiom);
}

std::optional<Derivation> derive_pair(const cat::Model& model, const Graph& graph, NodeId relation, uint32_t from,
                                      uint32_t to) {
  Deriver deriver(model, graph);
  return deriver.too_large() ? std::nullopt : deriver.pair(relation, from, to);
}

}  // namespace warpproof::explain
