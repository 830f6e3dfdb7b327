// Dependencies from reads to later events: syntactic ones, as herd7 has them, and real ones.
#include <set>

#include "verifier/unfold/unfolding.hpp"

namespace warpproof {

namespace {

constexpr size_t max_trial_constants = 6;

using Reads = std::multimap<uint32_t, uint32_t>;

void add_edges(const Unfolding& unfolding, const Reads& reads, Value term, uint32_t to, Relation& edges) {
  if (term.known()) return;
  for (const Value variable : unfolding.terms.variables_in(term))
    for (auto [read, end] = reads.equal_range(variable.id); read != end; ++read)
      if (read->second < to && unfolding.graph.events[read->second].thread == unfolding.graph.events[to].thread)
        edges.add(read->second, to);
}

}  // namespace

Reads Unfolding::reads_by_variable() const {
  Reads reads;
  for (uint32_t event = 0; event < details.size(); ++event)
    if (graph.events[event].kind == EventKind::Read) reads.emplace(details[event].value.id, event);
  return reads;
}

Value Unfolding::any_stop(Stop::Kind kind) {
  Value any = truth(false);
  for (const Stop& stop : stops)
    if (stop.kind == kind) any = terms.either(any, stop.guard);
  return any;
}

void Unfolding::record_syntactic_dependencies() {
  const auto reads = reads_by_variable();
  for (uint32_t event = 0; event < details.size(); ++event) {
    if (graph.events[event].is_initial()) continue;
    add_edges(*this, reads, details[event].pointer, event, graph.address);
    if (graph.events[event].kind == EventKind::Write) add_edges(*this, reads, details[event].value, event, graph.data);
    for (uint32_t branch = 0; branch < details[event].branches_before; ++branch)
      add_edges(*this, reads, threads[graph.events[event].thread].branches[branch], event, graph.control);
  }
}

Relation Unfolding::possible_dependencies() const {
  Relation possible(details.size());
  const auto reads = reads_by_variable();
  for (uint32_t event = 0; event < details.size(); ++event) {
    if (graph.events[event].kind != EventKind::Write || graph.events[event].is_initial()) continue;
    add_edges(*this, reads, details[event].guard, event, possible);
    add_edges(*this, reads, details[event].value, event, possible);
  }
  return possible;
}

// Tries a few other values for the read. A dependency that they miss is dropped, which can only
// allow more executions.
Value Unfolding::true_dependency(uint32_t read, uint32_t write) {
  if (const auto known = dependencies.find({read, write}); known != dependencies.end()) return known->second;
  const Value returned = details[read].value;
  const Event& event = graph.events[write];
  std::set<uint64_t> constants;
  for (const Value root : {details[write].guard, details[write].value})
    for (const Value term : terms.subterms(root))
      if (const auto& operands = terms[term].operands;
          operands[0] == returned && operands[1].known() && operands[1].width && constants.size() < max_trial_constants)
        constants.insert(operands[1].bits);
  constants.insert(0);
  std::vector<Value> trials{terms.add(returned, 1), terms.invert(returned)};
  for (const uint64_t bits : constants) trials.push_back(constant(bits, returned.width));

  Value depends = truth(false);
  for (const Value trial : trials) {
    Terms::Substitution instead{{returned.id, trial}};
    const auto then = [&](Value term) { return terms.substitute(term, instead); };
    Value still_written = truth(false);
    for (const uint32_t other : locations[event.location].writes) {
      // Another instruction can stand in only if it is on a different path.
      if (other < read || graph.events[other].thread != event.thread) continue;
      const Value stands_in = other == write ? truth(true) : terms.invert(details[other].guard);
      const Value value = then(details[other].value);
      const Value same = value == details[write].value ? truth(true) : terms.equal(value, details[write].value);
      still_written = terms.either(still_written, terms.both(terms.both(stands_in, then(details[other].guard)), same));
    }
    depends = terms.either(depends, terms.invert(still_written));
    // A store also waits for the read that ends a retry loop before it.
    for (uint32_t i = details[read].repeats_before; i < details[write].repeats_before; ++i) {
      const Value repeats = threads[event.thread].repeats[i];
      depends = terms.either(depends, terms.both(terms.invert(repeats), then(repeats)));
    }
  }
  return dependencies[{read, write}] = depends;
}

}  // namespace warpproof
