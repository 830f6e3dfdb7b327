// Who gets past which barrier. Waiting can be circular, so the answer is a least fixed point.
#include "verifier/unfold/unfolder.hpp"

namespace warpproof::unfolder {

namespace {

bool takes_part(const Context& context, const Phase& phase, uint32_t thread, const Arrival& arrival) {
  const Graph& graph = context.out.graph;
  const uint32_t waiter = graph.events[arrival.event].thread;
  if (thread == waiter || graph.threads[thread].block != graph.threads[waiter].block) return false;
  return phase.shape ||
         std::ranges::any_of(context.task.program.routines[thread].code, [&](const Instruction& instruction) {
           return instruction.code == Opcode::Barrier && instruction.operands[1].is(arrival.tag);
         });
}

// Whether everyone has come, in terms of the barriers' variables.
Value everyone_came(Context& context, const Phase& phase, const Arrival& waiter) {
  Unfolding& out = context.out;
  Terms& terms = out.terms;
  std::map<uint32_t, Value> came;
  // In a kernel, a thread that has ended is not waited for.
  for (uint32_t thread = phase.first_thread; thread < out.threads.size(); ++thread)
    if (takes_part(context, phase, thread, waiter))
      came[thread] = phase.shape ? phase.ends[thread - phase.first_thread].guard : truth(false);
  for (const Arrival& other : phase.arrivals) {
    const auto entry = came.find(out.graph.events[other.event].thread);
    if (entry == came.end() || other.tag != waiter.tag || other.occurrence != waiter.occurrence) continue;
    const Value there = out.details[other.event].guard, matches = terms.equal(other.number, waiter.number);
    entry->second = terms.either(entry->second, there);
    out.meetings.push_back({other.event, waiter.event, matches});
    if (phase.shape)
      context.stop({Stop::Fault, terms.both(terms.both(there, out.details[waiter.event].guard), terms.invert(matches)),
                    out.graph.events[waiter.event].thread, out.graph.events[waiter.event].site,
                    FindingKind::BarrierDivergence, "threads of one block wait at different barriers"});
  }
  Value all = truth(true);
  for (const auto& [thread, there] : came) all = terms.both(all, there);
  return all;
}

}  // namespace

void resolve_barriers(Context& context, Phase& phase) {
  Unfolding& out = context.out;
  std::map<uint32_t, Value> conditions;
  Terms::Substitution passed;
  for (const Arrival& arrival : phase.arrivals) {
    if (arrival.passed.width == 0) continue;
    conditions[arrival.passed.id] = everyone_came(context, phase, arrival);
    passed[arrival.passed.id] = truth(false);
  }
  if (conditions.empty()) return;
  for (size_t round = 0; round < conditions.size(); ++round) {
    context.task.deadline.check();
    Terms::Substitution earlier = passed, next;
    for (const auto& [variable, condition] : conditions) next[variable] = out.terms.substitute(condition, earlier);
    if (std::exchange(passed, next) == next) break;
  }

  const auto rewrite = [&](Value& term) { term = out.terms.substitute(term, passed); };
  for (auto& details : out.details) rewrite(details.guard), rewrite(details.value), rewrite(details.pointer);
  for (auto& thread : out.threads)
    std::ranges::for_each(thread.branches, rewrite), std::ranges::for_each(thread.repeats, rewrite);
  for (auto& meeting : out.meetings) rewrite(meeting.condition);
  for (auto& input : out.inputs) rewrite(input.guard);
  for (auto& stop : out.stops) rewrite(stop.guard);
  rewrite(out.assumed);
  for (auto& [address, claims] : phase.claims)
    for (auto& claim : claims) rewrite(claim.guard), rewrite(claim.value);
  for (Path& end : phase.ends) {
    rewrite(end.guard);
    std::ranges::for_each(end.registers, rewrite);
    for (auto [address, value] : std::map(end.memory.pieces()))
      rewrite(value), end.memory.store(out.terms, address, value);
  }
}

}  // namespace warpproof::unfolder
