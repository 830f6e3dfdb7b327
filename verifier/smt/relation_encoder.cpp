#include "verifier/smt/relation_encoder.hpp"

#include <set>

namespace warpproof::smt {

using cat::Node;

RelationEncoder::RelationEncoder(const Task& task, Unfolding& unfolding, const Seating& seating, const Graph& bounds,
                                 Solver& solver, Choices choices, Chains chains)
    : task_(task),
      unfolding_(unfolding),
      details_(seating.details()),
      terms_(unfolding.terms),
      bounds_(task.model, bounds),
      solver_(solver),
      choices_(std::move(choices)),
      chains_(std::move(chains)) {}

Value RelationEncoder::edge(cat::NodeId node, uint32_t from, uint32_t to) {
  if (!bounds_.value(node, Upper).has(from, to)) return truth(false);
  if (bounds_.value(node, Lower).has(from, to)) return truth(true);
  if (const auto known = edges_.find({node, from, to}); known != edges_.end()) return known->second;
  if (edges_.size() % 1024 == 0) task_.deadline.check();
  const Value holds = derive(node, from, to);
  return edges_[{node, from, to}] = holds;
}

Value RelationEncoder::derive(cat::NodeId id, uint32_t from, uint32_t to) {
  const Node& node = task_.model.nodes[id];
  const auto via = [&](uint32_t middle) { return middle == from || middle == to ? truth(true) : happens(middle); };
  Value any = truth(false);
  switch (node.kind) {
    case Node::Primitive: return choices_(node.primitive->choice.value(), from, to);
    case Node::Union: return terms_.either(edge(node.left, from, to), edge(node.right, from, to));
    case Node::Intersection: return terms_.both(edge(node.left, from, to), edge(node.right, from, to));
    case Node::Difference: return terms_.both(edge(node.left, from, to), terms_.invert(edge(node.right, from, to)));
    case Node::Product: return terms_.both(edge(node.left, from, from), edge(node.right, to, to));
    case Node::Inverse: return edge(node.left, to, from);
    case Node::Closure:
      if (unfolding_.graph.events[to].access.strong() &&
          is_chain_step(node.left, unfolding_.graph.events[from].location))
        if (const auto direct = chains_(from, to)) return *direct;
      return closure(node.left)[from].contains(to) ? closure(node.left)[from].at(to) : any;
    case Node::Recursive:
      // Constrained only to contain its definition. A solver that takes more than the least
      // solution gains nothing against an axiom, and its answers are checked in any case.
      undefined_recursions_.push_back({id, from, to});
      return terms_.variable(1);
    default:
      bounds_.value(node.left, Upper).for_each_successor(from, [&](uint32_t middle) {
        const Value onward = node.kind == Node::Domain ? truth(true) : edge(node.right, middle, to);
        if (!onward.is(0) && !any.is(1))
          any = terms_.either(any, terms_.both(terms_.both(via(middle), edge(node.left, from, middle)), onward));
      });
      return any;
  }
}

// Whether the node is "rmw; rf" on the location's atomics, and leads nowhere else from them.
bool RelationEncoder::is_chain_step(cat::NodeId id, uint32_t location) {
  const auto& nodes = task_.model.nodes;
  const auto is = [&](cat::NodeId node, std::string_view name) {
    return nodes[node].primitive == find_primitive(name);
  };
  if (nodes[id].kind != Node::Sequence || !is(nodes[id].left, "rmw")) return false;
  const Node& step = nodes[nodes[id].right];
  if (step.kind != Node::Intersection || !is(step.left, "rf")) return is(nodes[id].right, "rf");
  const auto [entry, fresh] = chain_nodes_.try_emplace({id, location}, true);
  if (!fresh) return entry->second;
  const auto& events = unfolding_.graph.events;
  bounds_.value(step.left, Upper).for_each([&, &all = entry->second](uint32_t write, uint32_t read) {
    if (events[write].location == location && events[write].atomic && events[read].access.strong())
      all &= bounds_.value(step.right, Lower).has(write, read);
  });
  return entry->second;
}

RelationEncoder::Matrix RelationEncoder::matrix(cat::NodeId node) {
  Matrix entries(details_.size());
  bounds_.value(node, Upper).for_each([&](uint32_t from, uint32_t to) {
    if (const Value holds = edge(node, from, to); !holds.is(0)) entries[from][to] = holds;
  });
  return entries;
}

// Floyd and Warshall's algorithm, on formulas.
const RelationEncoder::Matrix& RelationEncoder::closure(cat::NodeId node) {
  if (const auto known = closures_.find(node); known != closures_.end()) return known->second;
  Matrix reach = matrix(node);
  const Relation &sure = bounds_.value(node, Lower), &possible = bounds_.value(node, Upper);
  // No path needs an event that has only fixed edges, if these are transitive around it.
  std::vector<bool> needed(reach.size());
  possible.for_each([&](uint32_t from, uint32_t to) {
    if (!sure.has(from, to)) needed[from] = needed[to] = true;
    if (!needed[to])
      possible.for_each_successor(to, [&](uint32_t next) { needed[to] = needed[to] || !sure.has(from, next); });
  });
  for (uint32_t middle = 0; middle < reach.size(); ++middle) {
    if (!needed[middle]) continue;
    task_.deadline.check();
    for (uint32_t from = 0; from < reach.size(); ++from) {
      if (from == middle || !reach[from].contains(middle)) continue;
      const Value arrives = terms_.both(reach[from][middle], happens(middle));
      for (const auto& [to, onward] : reach[middle]) {
        Value& entry = reach[from].try_emplace(to, truth(false)).first->second;
        if (to != middle && !entry.is(1)) entry = terms_.either(entry, terms_.both(arrives, onward));
      }
    }
  }
  return closures_[node] = std::move(reach);
}

// Eliminates events one by one, fewest neighbours first, joining the paths through each. A cycle
// ends as a loop on its last event.
std::vector<Value> RelationEncoder::cycles(cat::NodeId node) {
  Matrix onward = matrix(node);
  std::vector<std::set<uint32_t>> sources(onward.size());
  std::set<uint32_t> remaining;
  for (uint32_t from = 0; from < onward.size(); ++from) {
    remaining.insert(from);
    for (const auto& [to, holds] : onward[from]) sources[to].insert(from);
  }
  std::vector<Value> loops;
  while (!remaining.empty()) {
    task_.deadline.check();
    const uint32_t middle =
        std::ranges::min(remaining, {}, [&](uint32_t event) { return sources[event].size() * onward[event].size(); });
    remaining.erase(middle);
    if (auto loop = onward[middle].extract(middle)) loops.push_back(terms_.both(loop.mapped(), happens(middle)));
    sources[middle].erase(middle);
    for (const uint32_t from : sources[middle]) {
      const Value arrives = terms_.both(onward[from].extract(middle).mapped(), happens(middle));
      for (const auto& [to, leaves] : onward[middle]) {
        Value& entry = onward[from].try_emplace(to, truth(false)).first->second;
        if (!entry.is(1)) entry = terms_.either(entry, terms_.both(arrives, leaves));
        sources[to].insert(from);
      }
    }
    for (const auto& [to, leaves] : onward[middle]) sources[to].erase(middle);
  }
  return loops;
}

std::vector<Value> RelationEncoder::failures(const cat::Axiom& axiom) {
  std::vector<Value> ways;
  if (axiom.test == cat::Test::Acyclic) ways = cycles(axiom.relation);
  else
    bounds_.value(axiom.relation, Upper).for_each([&](uint32_t from, uint32_t to) {
      if (axiom.test == cat::Test::Empty || from == to)
        ways.push_back(terms_.both(terms_.both(happens(from), happens(to)), edge(axiom.relation, from, to)));
    });
  while (!undefined_recursions_.empty()) {
    const auto [id, from, to] = undefined_recursions_.back();
    undefined_recursions_.pop_back();
    const Value defined = edge(task_.model.nodes[id].left, from, to);
    solver_.require(terms_.implies(defined, edge(id, from, to)));
  }
  return ways;
}

}  // namespace warpproof::smt
