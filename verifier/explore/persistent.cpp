// Partial-order reduction: a set of threads whose next steps nobody outside it can ever affect. Trying
// only those loses no execution, up to the order of independent steps.
#include "verifier/explore/expander.hpp"

namespace warpproof::explore {

// Empty if it would hold `limit` threads or more.
std::vector<uint32_t> Expander::conflict_closure(const State& state, uint32_t seed, size_t limit) {
  std::vector<uint32_t> members{seed};
  std::vector<bool> included(state.threads.size());
  std::set<std::pair<uint32_t, bool>> handled;
  included[seed] = true;
  for (size_t next = 0; next < members.size(); ++next) {
    const Thread& member = *state.threads[members[next]];
    if (member.cell == no_cell) return {};
    const bool reads_only = machine_.next_instruction(member).code == Opcode::Load;
    if (!handled.emplace(member.cell, reads_only).second) continue;
    for (uint32_t other = 1; other < state.threads.size(); ++other) {
      if (included[other] || !state.threads[other] || !machine_.may_use(state, other, member.cell, reads_only))
        continue;
      const Thread& thread = *state.threads[other];
      if (thread.status == Status::Ready) {
        included[other] = true;
        members.push_back(other);
        if (members.size() >= limit) return {};
        continue;
      }
      // One that waits for the whole of the member's block cannot move first.
      const Instruction& at = machine_.next_instruction(thread);
      const bool waits_for_member = thread.status == Status::Blocked && at.code == Opcode::Barrier &&
                                    at.kind<BarrierKind>() <= BarrierKind::Unaligned && at.operands[1].is(0) &&
                                    thread.place.block == member.place.block && state.around->arrivals.empty();
      if (waits_for_member) continue;
      for (uint32_t mate = thread.place.block;
           mate < state.threads.size() && mate < thread.place.block + state.launch_of(other).shape.block.count();
           ++mate)
        if (!included[mate] && state.is(mate, Status::Ready)) included[mate] = true, members.push_back(mate);
    }
  }
  return members.size() < limit ? members : std::vector<uint32_t>{};
}

std::vector<uint32_t> Expander::persistent_set(const State& state, const std::vector<uint32_t>& ready) {
  if (!setting_.reductions || setting_.lockstep) return ready;
  for (const uint32_t thread : ready)
    if (state.threads[thread]->cell == no_cell && machine_.is_local_choice(state, thread)) return {thread};
  const Launch& launch = state.launch_of(ready.back());
  if (!launch.alone || launch.shape.cluster.count() > 1) return ready;
  std::vector<uint32_t> best = ready;
  boost::container::small_vector<std::pair<uint32_t, uint32_t>, 8> tried;
  for (const uint32_t seed : ready) {
    const std::pair<uint32_t, uint32_t> kind{state.threads[seed]->cell, state.threads[seed]->pc};
    if (std::ranges::count(tried, kind) > 0 || !machine_.is_guaranteed(state, seed)) continue;
    tried.push_back(kind);
    if (std::vector<uint32_t> closure = conflict_closure(state, seed, best.size()); !closure.empty())
      best = std::move(closure);
    if (best.size() == 1 || tried.size() == tried.static_capacity) break;
  }
  return best;
}

}  // namespace warpproof::explore
