// Block and cluster barriers, warp collectives, and the turns of a warp in lock-step.
#include <fmt/format.h>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

namespace {

constexpr uint32_t warp_size = 32, barrier_count = 16;
// With more lanes than this at one activemask, only a few ways of converging are tried.
constexpr size_t max_free_lanes = 9;
constexpr uint32_t sampled_convergences = 3;
// A Permit with this number, held by a cluster's first thread, says that all its blocks have started.
constexpr uint32_t cluster_started = 1;
// One from this number on says that the thread arrived at a named barrier, and may not know that it has
// completed. Its count is the mask of the warps that waited there, and so do know.
constexpr uint32_t first_unseen_completion = 2;

Word with_lane(Word mask, uint32_t lane, Word bit) {
  if (bit.poison == 0 && mask.poison == 0) return {mask.bits | bit.bits << lane};
  const Word widened = compute({Op::Resize, 32, 1}, bit, {}, {});
  return compute({Op::Or, 32, 32}, mask, compute({Op::ShiftLeft, 32, 32}, widened, {lane}, {}), {});
}

}  // namespace

// A litmus test's threads never wait for each other here, and each is scheduled alone.
Machine::Range Machine::block_range(const State& state, uint32_t thread) const {
  if (program_.litmus) return {thread, thread + 1};
  const uint32_t first = state.threads[thread]->place.block;
  return {first, first + uint32_t(state.launch_of(thread).shape.block.count())};
}

Machine::Range Machine::warp_range(const State& state, uint32_t thread) const {
  const uint32_t first = state.threads[thread]->place.warp;
  return {first, std::min(first + warp_size, block_range(state, thread).end)};
}

void Machine::arrive(Arrival arrival) {
  auto& arrivals = state_->edit_around().arrivals;
  arrivals.insert(std::ranges::upper_bound(arrivals, arrival.thread, {}, &Arrival::thread), std::move(arrival));
  effects.changed = true;
}

std::optional<size_t> Machine::find_arrival(Arrival::Kind kind, uint32_t thread, uint32_t number) const {
  const auto& arrivals = state_->around->arrivals;
  for (auto own = std::ranges::lower_bound(arrivals, thread, {}, &Arrival::thread);
       own != arrivals.end() && own->thread == thread; ++own)
    if (own->kind == kind && own->number == number) return own - arrivals.begin();
  return std::nullopt;
}

Arrival Machine::take_arrival(size_t index) {
  auto& arrivals = state_->edit_around().arrivals;
  Arrival taken = std::move(arrivals[index]);
  arrivals.erase(arrivals.begin() + ptrdiff_t(index));
  return taken;
}

void Machine::deliver(uint32_t index, Word result) {
  Thread& thread = state_->threads[index].edit();
  thread.delivered = result;
  thread.status = Status::Running;
  effects.changed = true;
}

bool Machine::barrier(const Instruction& instruction) {
  const auto kind = instruction.kind<BarrierKind>();
  if (on_host() || kind >= BarrierKind::Tagged) give_up("the explorer does not model this barrier");
  if (thread_->delivered)
    return registers_[instruction.result.id] = *std::exchange(thread_->delivered, std::nullopt), true;
  if (kind == BarrierKind::ClusterWait) {
    const auto permit = find_arrival(Arrival::Permit, index_, 0);
    if (!permit) return park(Status::Blocked);
    const Arrival taken = take_arrival(*permit);
    thread_->view.join(taken.view);
    if (trace) trace->meet(taken.events, {trace->barrier(traced(index_), site_)});
    return effects.changed = true;
  }
  const uint32_t number = argument(instruction, 0), count = argument(instruction, 1);
  if (number >= barrier_count || count % warp_size != 0)
    fail(FindingKind::BarrierDivergence,
         "a barrier needs a number below 16, and a thread count that is a multiple of 32");
  if (kind == BarrierKind::Arrive && count == 0)
    fail(FindingKind::BarrierDivergence, "bar.arrive needs a thread count");
  const bool in_cluster = kind == BarrierKind::ClusterArrive;
  if (find_arrival(in_cluster ? Arrival::Cluster : Arrival::Named, index_, number) ||
      find_arrival(Arrival::Permit, index_, in_cluster ? 0 : first_unseen_completion + number))
    lessons.uncovered = program_.where(site_) +
                        ": a thread may come to this barrier again before it completes, which PTX leaves undefined";
  if (kind != BarrierKind::Arrive && !in_cluster) return park(Status::Blocked);
  Arrival arrival{kind == BarrierKind::Arrive ? Arrival::Named : Arrival::Cluster, index_, number, count};
  if (releases(instruction.access.order)) {
    arrival.view = release_view();
    if (trace) arrival.events = {trace->barrier(traced(index_), site_)};
  } else {
    for (const Release& fenced : thread_->released)
      if (fenced.cell == Release::any_cell && fenced.scope >= Scope::Cluster) arrival.view.join(fenced.view);
  }
  if (!thread_->past_reads.empty())
    lessons.uncovered = program_.where(site_) + ": load buffering across a split barrier was not ruled out";
  arrive(std::move(arrival));
  return true;
}

std::vector<uint32_t> Machine::converged_above(const State& state, uint32_t thread) const {
  std::vector<uint32_t> lanes;
  for (uint32_t lane = thread + 1; lane < warp_range(state, thread).end; ++lane)
    if (state.is(lane, Status::Ready) && state.threads[lane]->pc == state.threads[thread]->pc) lanes.push_back(lane);
  return lanes;
}

uint32_t Machine::convergences(size_t other_lanes) {
  return other_lanes <= max_free_lanes ? 1U << other_lanes : sampled_convergences;
}

bool Machine::collective(const Instruction& instruction) {
  if (on_host()) give_up("the host calls a warp function");
  Word& result = registers_[instruction.result.id];
  if (thread_->delivered) return result = *std::exchange(thread_->delivered, std::nullopt), true;
  const uint32_t warp = thread_->place.warp;
  if (instruction.kind<WarpKind>() != WarpKind::ActiveMask) {
    if (const uint64_t mask = argument(instruction, 0); (mask >> (index_ - warp) & 1) == 0)
      fail(FindingKind::BarrierDivergence,
           fmt::format("lane {} is not in the mask {:#x} that it passes", index_ - warp, mask));
    if (instruction.kind<WarpKind>() == WarpKind::Shuffle) argument(instruction, 2);
    return park(Status::Blocked);
  }
  if (setting_.lockstep) return park(Status::Turn);
  const auto choice = choose();
  if (!choice) return false;
  std::vector<uint32_t> lanes = converged_above(*state_, index_);
  if (lanes.size() > max_free_lanes) {
    lessons.uncovered = fmt::format("{}: only some of the ways in which {} lanes can converge were tried",
                                    program_.where(site_), lanes.size() + 1);
    lanes.resize(lanes.size() * (sampled_convergences - 1 - *choice) / (sampled_convergences - 1));
  } else {
    unsigned position = 0;
    std::erase_if(lanes, [&](uint32_t) { return *choice >> position++ & 1; });
  }
  result = {1ULL << (index_ - warp)};
  for (const uint32_t lane : lanes) result.bits |= 1ULL << (lane - warp);
  for (const uint32_t lane : lanes) deliver(lane, result);
  if (trace) trace->note(traced(index_), site_, fmt::format("activemask = {:#x}", result.bits));
  return true;
}

void Machine::meet(const std::vector<uint32_t>& threads, const std::vector<Arrival>& arrivals, bool whole_block) {
  std::vector<View::Entry> own;
  View joined, previous;
  std::vector<PastRead> reads;
  for (const uint32_t index : threads) {
    own.push_back(end_epoch(index));
    Thread& thread = state_->threads[index].edit();
    if (!thread.view.same_as(previous)) joined.join(previous = thread.view);
    // No cycle can pass this barrier and return to a cell that only this block can reach.
    if (whole_block && state_->launch_of(index).shape.cluster.count() == 1)
      std::erase_if(thread.past_reads, [&](const PastRead& read) {
        return address::space(supposed(*state_).cells[read.cell].address) == Space::Shared;
      });
    for (const PastRead& read : thread.past_reads)
      add_past_read(reads, {read.cell, read.stage >= PastRead::Acquired ? PastRead::Acquired : PastRead::Foreign});
  }
  for (const Arrival& arrival : arrivals) joined.join(arrival.view);
  joined.join(View(std::move(own)));
  drop_dead_epochs(joined);
  for (const uint32_t index : threads) {
    Thread& thread = state_->threads[index].edit();
    thread.view = joined;
    for (const PastRead& read : reads)
      if (threads.size() > 1) add_past_read(thread.past_reads, read);
  }
  if (!trace) return;
  std::vector<uint32_t> waits;
  for (const uint32_t index : threads)
    waits.push_back(trace->barrier(traced(index), next_instruction(*state_->threads[index]).site));
  std::vector<uint32_t> all = waits;
  for (const Arrival& arrival : arrivals) all.insert(all.end(), arrival.events.begin(), arrival.events.end());
  trace->meet(all, waits);
}

bool Machine::release_waiters(Range group) {
  const uint32_t block_size = state_->launch_of(group.first).shape.block.count();
  bool released = false;
  std::set<uint32_t> clusters;
  for (uint32_t first = group.first; first < group.end; first += block_size) {
    const Range block{first, first + block_size};
    released |= release_block_barriers(block);
    for (uint32_t lane = block.first; lane < block.end; lane += warp_size) {
      const Range warp{lane, std::min(lane + warp_size, block.end)};
      released |= release_collectives(warp) || (setting_.lockstep && grant_turn(warp));
    }
    if (!state_->around->arrivals.empty() && clusters.insert(placement(first).cluster).second)
      released |= release_cluster_barrier(group, placement(first).cluster);
  }
  return released;
}

// A barrier with a count waits for so many whole warps; any other, for every thread that has not ended.
bool Machine::release_block_barriers(Range block) {
  std::map<uint32_t, std::vector<uint32_t>> waiting;
  for (uint32_t index = block.first; index < block.end; ++index) {
    if (!state_->is(index, Status::Blocked)) continue;
    const Instruction& at = next_instruction(*state_->threads[index]);
    if (at.code == Opcode::Barrier && at.kind<BarrierKind>() <= BarrierKind::Unaligned)
      waiting[read_parked(*state_->threads[index], 0).bits].push_back(index);
  }
  bool released = false;
  for (auto& [number, waiters] : waiting) {
    const uint32_t count = read_parked(*state_->threads[waiters[0]], 1).bits;
    std::vector<uint32_t> arrived;
    uint32_t whole_warps = 0, partial_warps = 0;
    for (uint32_t warp = block.first; warp < block.end; warp += warp_size) {
      uint32_t present = 0, absent = 0;
      for (uint32_t lane = warp; lane < std::min(warp + warp_size, block.end); ++lane) {
        const bool came = find_arrival(Arrival::Named, lane, number).has_value();
        if (came) arrived.push_back(lane), std::erase(waiters, lane);
        if (came || std::ranges::binary_search(waiters, lane)) ++present;
        else absent += bool(state_->threads[lane]);
      }
      whole_warps += present > 0 && absent == 0;
      partial_warps += absent > 0 && (present > 0 || count == 0);
    }
    for (size_t i = 1; i < waiters.size(); ++i) {
      const Thread &a = *state_->threads[waiters[i - 1]], &b = *state_->threads[waiters[i]];
      const bool aligned = next_instruction(a).kind<BarrierKind>() == BarrierKind::Aligned ||
                           next_instruction(b).kind<BarrierKind>() == BarrierKind::Aligned;
      if (a.pc == b.pc || !aligned || (count != 0 && a.place.warp != b.place.warp)) continue;
      fail_parked(waiters[i], FindingKind::BarrierDivergence, "threads of one block wait at different barriers",
                  fmt::format("{} waits at {}", thread_name(*state_, waiters[i - 1]),
                              program_.where(next_instruction(a).site)));
      return released;
    }
    const auto threads_counted = [&](uint64_t stated) {
      return stated ? stated : (block.end - block.first + warp_size - 1) / warp_size * warp_size;
    };
    const auto reduction = [&](uint32_t index) { return read_parked(*state_->threads[index], 3).bits; };
    const auto differs = std::ranges::find_if(waiters, [&](uint32_t index) {
      const uint64_t own = threads_counted(read_parked(*state_->threads[index], 1).bits);
      const auto counts_otherwise = [&](uint32_t lane) {
        return state_->around->arrivals[find_arrival(Arrival::Named, lane, number).value()].count != own;
      };
      return own != threads_counted(count) || reduction(index) != (arrived.empty() ? reduction(waiters[0]) : 0) ||
             (index == waiters[0] && std::ranges::any_of(arrived, counts_otherwise));
    });
    if (differs != waiters.end()) {
      fail_parked(*differs, FindingKind::BarrierDivergence,
                  "threads come to one barrier with different thread counts or reductions");
      return released;
    }
    if (count != 0 && (whole_warps + partial_warps) * warp_size > count) {
      site_ = next_instruction(*state_->threads[waiters.empty() ? arrived[0] : waiters[0]]).site;
      give_up("more warps come to this barrier than it counts, which is not modelled");
    }
    if (partial_warps > 0 || whole_warps * warp_size < count) continue;
    std::vector<Arrival> arrivals;
    for (const uint32_t lane : arrived)
      arrivals.push_back(take_arrival(find_arrival(Arrival::Named, lane, number).value()));
    const auto warps_of = [&](const std::vector<uint32_t>& threads) {
      uint32_t mask = 0;
      for (const uint32_t index : threads) mask |= 1U << (index - block.first) / warp_size;
      return mask;
    };
    if (!state_->around->arrivals.empty()) {
      const uint32_t met = warps_of(waiters) | warps_of(arrived);
      std::erase_if(state_->edit_around().arrivals, [&](const Arrival& held) {
        return held.kind == Arrival::Permit && held.number >= first_unseen_completion && held.count & met &&
               std::ranges::binary_search(waiters, held.thread);
      });
    }
    for (const uint32_t lane : arrived)
      arrive({Arrival::Permit, lane, first_unseen_completion + number, warps_of(waiters)});
    Word trues;
    for (const uint32_t index : waiters)
      trues = compute({Op::Add, 32, 32}, trues, read_parked(*state_->threads[index], 2), {});
    meet(waiters, arrivals, count == 0 && arrived.empty());
    for (const uint32_t index : waiters) deliver(index, trues);
    released = true;
  }
  return released;
}

bool Machine::release_cluster_barrier(Range group, uint32_t cluster) {
  std::vector<uint32_t> members;
  for (uint32_t index = group.first; index < group.end; ++index) {
    if (placement(index).cluster != cluster) continue;
    if (find_arrival(Arrival::Cluster, index, 0)) members.push_back(index);
    else if (state_->threads[index]) return false;
  }
  if (!members.empty() && !find_arrival(Arrival::Permit, cluster, cluster_started))
    arrive({Arrival::Permit, cluster, cluster_started});
  Arrival permit{Arrival::Permit};
  for (const uint32_t index : members) {
    const Arrival arrival = take_arrival(find_arrival(Arrival::Cluster, index, 0).value());
    permit.view.join(arrival.view);
    permit.events.insert(permit.events.end(), arrival.events.begin(), arrival.events.end());
  }
  for (const uint32_t index : members) {
    if (!state_->threads[index]) continue;
    permit.thread = index;
    arrive(permit);
    if (state_->is(index, Status::Blocked)) state_->threads[index].edit().status = Status::Running;
  }
  return !members.empty();
}

bool Machine::release_collectives(Range warp) {
  const auto waits = [&](uint32_t lane) {
    return state_->is(lane, Status::Blocked) && next_instruction(*state_->threads[lane]).code == Opcode::Collective;
  };
  const auto operand = [&](uint32_t lane, unsigned index) { return read_parked(*state_->threads[lane], index); };
  bool released = false;
  for (uint32_t leader = warp.first; leader < warp.end; ++leader) {
    if (!waits(leader)) continue;
    const Instruction& instruction = next_instruction(*state_->threads[leader]);
    const uint64_t mask = operand(leader, 0).bits;
    std::vector<uint32_t> lanes;
    std::array<Word, warp_size> values;
    values.fill(Word::undefined(32));
    bool complete = true;
    for (uint32_t lane = warp.first; lane < warp.end && complete; ++lane) {
      if ((mask >> (lane - warp.first) & 1) == 0 || !state_->threads[lane]) continue;
      complete = waits(lane) && next_instruction(*state_->threads[lane]).detail == instruction.detail &&
                 operand(lane, 0).bits == mask && operand(lane, 3) == operand(leader, 3);
      lanes.push_back(lane);
      if (complete) values[lane - warp.first] = operand(lane, 1);
    }
    if (!complete) continue;
    const auto kind = instruction.kind<WarpKind>();
    for (const uint32_t lane : lanes) {
      Word result = kind == WarpKind::Shuffle ? values[operand(lane, 2).bits % warp_size] : Word{};
      for (size_t i = 0; i < lanes.size() && kind >= WarpKind::Ballot; ++i) {
        const uint32_t other = lanes[i] - warp.first;
        if (kind == WarpKind::Reduce) {
          result = i == 0 ? values[other]
                          : updated(Update(operand(lane, 2).bits), Format::Single, 32, result, values[other]);
          continue;
        }
        const Word bit = kind == WarpKind::Ballot
                             ? values[other]
                             : compute({Op::Equal, 1, 64}, values[other], values[lane - warp.first], {});
        result = with_lane(result, other, bit);
      }
      deliver(lane, result);
    }
    if (kind == WarpKind::Sync) meet(lanes, {}, false);
    released = true;
  }
  return released;
}

// The lanes that are furthest behind in the code go next, which lets a warp reconverge.
bool Machine::grant_turn(Range warp) {
  std::vector<uint32_t> alive, lanes;
  uint32_t pc = ~0U;
  for (uint32_t lane = warp.first; lane < warp.end; ++lane) {
    if (!state_->threads[lane]) continue;
    const Thread& thread = *state_->threads[lane];
    if (thread.status != Status::Turn && thread.status != Status::Blocked) return false;
    alive.push_back(lane);
    if (thread.status == Status::Blocked || thread.pc > pc) continue;
    if (thread.pc < std::exchange(pc, thread.pc)) lanes.clear();
    lanes.push_back(lane);
  }
  if (lanes.empty()) return false;
  if (trace) trace->hides_barriers = true;
  meet(alive, {}, false);
  if (trace) trace->hides_barriers = false;
  Word mask;
  for (const uint32_t lane : lanes) mask.bits |= 1ULL << (lane - warp.first);
  for (const uint32_t lane : lanes) {
    Thread& thread = state_->threads[lane].edit();
    if (next_instruction(thread).code == Opcode::Collective) thread.delivered = mask;
    else thread.granted = true;
    thread.status = Status::Running;
  }
  return effects.changed = true;
}

// A warp's loads of one cell return one value, and of its stores only the last matters.
void Machine::move_lanes_together(uint32_t last) {
  const uint32_t cell = state_->threads[last]->cell, pc = state_->threads[last]->pc;
  if (last == host_thread || cell == no_cell || next_instruction(*state_->threads[last]).code == Opcode::Atomic) return;
  const Range warp = warp_range(*state_, last);
  for (uint32_t lane = warp.first; lane < warp.end; ++lane) {
    if (lane == last || !state_->is(lane, Status::Ready) || state_->threads[lane]->cell != cell ||
        state_->threads[lane]->pc != pc)
      continue;
    state_->threads[lane].edit().status = Status::Running;
    choice_ = 0;
    run(lane);
    effects.changed = true;
  }
}

// A block's shared memory exists only once the block has started, and a cluster barrier shows that it has.
void Machine::require_started_cluster() {
  if (find_arrival(Arrival::Permit, thread_->place.cluster, cluster_started)) return;
  const std::string doubt = "the block that owns this shared memory may not have started";
  if (supposed(*state_).cells.empty() && !lessons.contradicted)
    fail(FindingKind::UseAfterFree, doubt, "synchronise the cluster before its first remote access");
  lessons.uncovered = program_.where(site_) + ": " + doubt;
}

// A block's shared memory ends with its last thread, so every other block must be done with it by then.
void Machine::leave_cluster() {
  const Range block = block_range(*state_, index_);
  View known = thread_->view;
  if (const auto earlier = find_arrival(Arrival::Exit, block.first, 0)) known.join(take_arrival(*earlier).view);
  for (uint32_t other = block.first; other < block.end; ++other)
    if (other != index_ && state_->threads[other]) return arrive({Arrival::Exit, block.first, 0, 0, known});
  for (const auto& [start, object] : state_->memory->shared) {
    if (block_of(start) != block.first) continue;
    for_each_record(*object, start, [&](const Record& record, uint64_t address) {
      if ((record.thread >= block.first && record.thread < block.end) || knows(known, record)) return;
      fail(FindingKind::UseAfterFree,
           fmt::format("this block can exit before {} has accessed its {} at {}", thread_name(*state_, record.thread),
                       object_name(*state_, address), program_.where(record.site)),
           "synchronise the cluster before any of its blocks exits");
    });
  }
}

}  // namespace warpproof::explore
