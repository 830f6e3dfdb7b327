// The PTX memory model in operation, for contended cells: each keeps a history of writes, and views
// say how far back a thread may read. Scoped releases carry views from thread to thread.
#include <numeric>

#include "verifier/explore/machine.hpp"

namespace warpproof::explore {

namespace {

constexpr uint64_t stamp_gap = 1ULL << 32;
// A loop that keeps writing would make a history endless.
constexpr long max_equal_writes = 4;

}  // namespace

Access Machine::effective(Access access) const {
  if (setting_.sequential && access.strong()) access.order = Order::AcquireRelease, access.scope = Scope::System;
  if (!access.strong()) access.scope = Scope::System;
  return access;
}

// Where no scope is narrower than the device, it does not matter which block a thread is in.
Placement Machine::scoped_place() const {
  const Placement& place = thread_->place;
  return setting_.narrow_scopes ? Placement{0, place.block, place.cluster, place.gpu} : Placement{.gpu = place.gpu};
}

uint32_t Machine::oldest_readable(const State& state, const Thread& thread, uint32_t cell) {
  const History& history = *state.cells[cell];
  const auto newer = std::ranges::upper_bound(history, thread.view[View::first_cell + cell], {}, &Write::stamp);
  return std::max<ptrdiff_t>(newer - history.begin(), 1) - 1;
}

bool Machine::may_use(const State& state, uint32_t index, uint32_t cell_index, bool writes_only) {
  const Thread& thread = *state.threads[index];
  Cell& cell = learned_[state.around->phase].cells[cell_index];
  if (address::space(cell.address) == Space::Shared && block_of(cell.address) != thread.place.block &&
      state.launch_of(index).shape.cluster.count() == 1)
    return false;
  if (thread.cell == cell_index && (!writes_only || next_instruction(thread).code != Opcode::Load)) return true;
  Code& code = setting_.code_of(thread.routine);
  // A thread that is about to access another cell can come to this one only afterwards.
  const uint32_t from = thread.pc + (thread.cell != no_cell);
  const bool may = std::ranges::any_of(cell.uses, [&](const Cell::Use& use) {
    return use.routine == thread.routine && (use.writes || !writes_only) && code.reaches(from, use.pc);
  });
  cell.uses_relied_on |= !may;
  return may;
}

void Machine::learn_use(const Instruction& instruction, uint32_t index) {
  PhaseFacts& facts = learned_now();
  Cell& cell = facts.cells[index];
  if (cell.size == 0) throw Restart{};
  const Access access = effective(instruction.access);
  if (std::ranges::none_of(
          cell.uses, [&](const Cell::Use& use) { return use.pc == thread_->pc && use.routine == thread_->routine; })) {
    cell.uses.push_back({thread_->routine, thread_->pc, instruction.code != Opcode::Load});
    lessons.contradicted |= cell.uses_relied_on;
    cell.plain |= !access.strong();
    cell.loads_or_stores |= access.strong() && instruction.code != Opcode::Atomic;
    cell.narrowest = std::min(cell.narrowest, access.scope);
    cell.mixed_sizes |= access.strong() && access.size != cell.size;
  }
  cell.moves += counts_moves_;
  if (!cell.first_user) cell.first_user = thread_->place, cell.name = location_name(*state_, cell.address, cell.size);
  cell.span = std::max(cell.span, cell.first_user->shared_with(thread_->place));
  // Interchangeable threads may be in any block.
  if (!setting_.narrow_scopes && address::space(cell.address) == Space::Global)
    cell.span = std::max(cell.span, Scope::Gpu);
  facts.span = std::max(facts.span, cell.span);
  const Cell& before = supposed(*state_).cells[index];
  lessons.contradicted |= cell.may_race() != before.may_race() ||
                          (known_.histories && cell.may_be_stale() != before.may_be_stale()) ||
                          (facts.cell_count > 1 && setting_.narrow_scopes && facts.span != supposed(*state_).span);
}

bool Machine::cell_access(const Instruction& instruction, uint32_t index, uint64_t address) {
  const Cell& cell = supposed(*state_).cells[index];
  const Access access = effective(instruction.access);
  if (address < cell.address || address + access.size > cell.address + cell.size) {
    if (address % granule_bytes + access.size > granule_bytes) give_up("an unaligned access overlaps a running kernel");
    learned_now().contend(address, access.size);
    throw Restart{};
  }
  learn_use(instruction, index);
  const auto choice = choose();
  if (!choice) return thread_->cell = index, false;

  if (index >= state_->cells.size()) state_->cells.resize(supposed(*state_).cells.size());
  if (!state_->cells[index])
    state_->cells[index] = Shared(History{Write{state_->memory->load(cell.address, cell.size)}});
  const History& history = *state_->cells[index];
  const size_t position = history.size() - 1 - *choice;
  const bool reads = instruction.code != Opcode::Store, writes = instruction.code != Opcode::Load;
  const bool partial = access.size < cell.size;
  if (writes && *choice > 0) {
    // The next write would repeat bytes that this one changes, or this one would be lost under it.
    const bool entangled = history[position + 1].partial || (partial && reads);
    if (entangled && !history[position + 1].atomic)
      lessons.uncovered =
          program_.where(site_) + ": the explorer does not try every order of writes of different sizes";
    if (entangled || history[position + 1].atomic) return choice_closed_ = true, false;
  }

  const Write& source = history[position];
  const Word old = source.value.part(address - cell.address, access.size), stored = stored_by(instruction, old);
  const uint32_t event = !trace
                             ? no_event
                             : trace->access(traced(index_), instruction, {state_->around->phase, cell.address},
                                             location_name(*state_, address, access.size), old, stored, source.event);
  const bool in_scope =
      access.strong() && source.strong &&
      (!cell.may_race() || source.place.shared_with(scoped_place()) <= std::min(access.scope, source.scope));
  if (reads && in_scope) observe(source, access, index);
  if (writes && (access.strong() || cell.racy)) note_write(access, index);
  if (reads && (access.strong() || cell.racy)) note_read(access, index);
  if (reads && !access.reduction && acquires(access.order)) acquire(access.scope, index);
  effects.touched |= cell.may_race();
  // A spin that only leaves this record is still idle: the thread makes the same access again.
  const bool changed = effects.changed;
  if (cell.may_race()) track(access, writes ? Record::Write : Record::Read, address, true);
  effects.changed = changed;
  if (writes) {
    Write write = make_write(source.value.with(address - cell.address, access.size, stored), access, index,
                             reads && in_scope ? &source : nullptr);
    write.atomic = reads;
    write.partial = partial;
    write.event = event;
    Cell& learned = learned_now().cells[index];
    if (!learned.first_stored) learned.first_stored = write.value;
    learned.several_values |= reads || write.value != *learned.first_stored;
    effects.changed |= write.value != source.value || (!reads && known_.histories);
    lessons.inexact_outcomes |= write.value.poison != 0;
    insert_write(index, position, std::move(write));
  }
  registers_[instruction.result.id] = old;
  return true;
}

void Machine::observe(const Write& source, const Access& access, uint32_t cell) {
  thread_->view.raise(View::first_cell + cell, source.stamp);
  if (access.reduction) return;
  for (const Release& offered : source.releases) add_release(thread_->observed, offered, cell);
}

void Machine::acquire(Scope scope, uint32_t cell) {
  const auto applies = [cell](uint32_t read) { return cell == Release::any_cell || cell == read; };
  std::erase_if(thread_->observed, [&](const Release& offered) {
    const bool taken = applies(offered.cell) && offered.reaches(scoped_place(), scope);
    if (taken) thread_->view.join(offered.view);
    return taken;
  });
  for (PastRead& read : thread_->past_reads)
    if (read.stage == PastRead::Read && applies(read.cell) && scope >= supposed(*state_).span)
      read.stage = PastRead::Acquired;
}

void Machine::release(Scope scope, uint32_t cell) {
  std::erase_if(thread_->released, [&](const Release& older) {
    return older.scope <= scope && (cell == Release::any_cell || older.cell == cell);
  });
  add_release(thread_->released, {scope, scoped_place(), cell, release_view()}, cell);
  for (PastRead& read : thread_->past_reads)
    if (read.stage == PastRead::Acquired && cell == Release::any_cell && scope >= supposed(*state_).span)
      read.stage = PastRead::Released;
}

// An atomic passes on the releases of the write that it `continued`.
Write Machine::make_write(Word value, const Access& access, uint32_t cell, const Write* continued) {
  Write write{.value = value};
  if (!access.strong()) return write;
  // Where no access can be out of scope, forgetting the writer lets more states merge.
  const bool scope_matters = supposed(*state_).cells[cell].may_race();
  write.strong = true;
  if (scope_matters) write.place = scoped_place(), write.scope = access.scope;
  if (releases(access.order)) release(access.scope, cell);
  if (continued) write.releases = continued->releases;
  for (const Release& own : thread_->released)
    if (own.cell == Release::any_cell || own.cell == cell) add_release(write.releases, own, Release::any_cell);
  for (Release& carried : write.releases) drop_dead_epochs(carried.view);
  std::erase_if(write.releases, [](const Release& carried) { return carried.view.entries().empty(); });
  return write;
}

void Machine::insert_write(uint32_t cell, size_t after, Write write) {
  History& history = state_->cells[cell].edit();
  Write& before = history[after];
  if (!known_.histories || !supposed(*state_).cells[cell].may_be_stale()) {
    write.atomic = false;
    return void(before = std::move(write));
  }
  const bool repeats =
      write.atomic && write.value == before.value && write.releases == before.releases &&
      ((write.scope == before.scope && write.place.shared_with(before.place) == Scope::Block && before.strong) ||
       !supposed(*state_).cells[cell].may_race());
  if (repeats) return void(before.event = write.event);
  const bool last = after + 1 == history.size();
  write.stamp = last ? before.stamp + stamp_gap : std::midpoint(before.stamp, history[after + 1].stamp);
  if (write.stamp == before.stamp) give_up("too many writes go between two others in coherence order");
  thread_->view.raise(View::first_cell + cell, write.stamp);
  const Word value = write.value;
  history.insert(history.begin() + ptrdiff_t(after) + 1, std::move(write));
  if (std::ranges::count(history, value, &Write::value) <= max_equal_writes + long(state_->threads.size())) return;
  lessons.uncovered = program_.where(site_) + ": threads that lag many writes behind this one were not followed";
  history.erase(history.begin(), std::ranges::find(history, value, &Write::value) + 1);
}

void Machine::note_read(const Access& access, uint32_t cell) {
  if ((supposed(*state_).cell_count < 2 && !supposed(*state_).cells[cell].racy) || setting_.sequential) return;
  const PastRead read{cell, access.reduction || !access.strong() ? PastRead::Foreign : PastRead::Read,
                      setting_.code_of(thread_->routine).decides_loop(thread_->pc)};
  add_past_read(thread_->past_reads, read);
}

void Machine::note_write(const Access& access, uint32_t cell) {
  const bool releasing = releases(access.order) && access.scope >= supposed(*state_).span;
  for (const PastRead& read : thread_->past_reads) {
    // Coherence keeps an atomic's write after every read of its own cell.
    if (read.cell == cell && next_instruction(*thread_).code == Opcode::Atomic && !supposed(*state_).cells[cell].racy)
      continue;
    PhaseFacts::Ordering& ordering = learned_now().read_then_written[{read.cell, cell}];
    const bool synchronised = !supposed(*state_).cells[cell].racy &&
                              (read.stage == PastRead::Released || (read.stage == PastRead::Acquired && releasing));
    ordering.by_dependency &= read.decides_loop;
    if (!synchronised && std::exchange(ordering.by_synchronisation, false)) ordering.site = site_;
  }
}

bool Machine::fence(const Instruction& instruction) {
  const Access access = instruction.access;
  if (state_->around->launches.empty()) return true;
  const bool exact = access.order == Order::Sequential && known_.exact_fences;
  if (exact && !choose()) return false;
  if (trace) trace->fence(traced(index_), instruction);
  if (acquires(access.order)) acquire(access.scope, Release::any_cell);
  if (exact) {
    for (const Release& earlier : state_->around->sc_fences)
      if (earlier.reaches(scoped_place(), access.scope)) thread_->view.join(earlier.view);
    add_release(state_->edit_around().sc_fences, {access.scope, scoped_place(), Release::any_cell, release_view()},
                Release::any_cell);
  }
  if (releases(access.order)) release(access.scope, Release::any_cell);
  return true;
}

void Machine::forget_unreadable_writes() {
  if (!std::ranges::any_of(state_->around->launches, &Launch::alone)) return;
  for (uint32_t cell = 0; cell < state_->cells.size(); ++cell) {
    if (!state_->cells[cell]) continue;
    uint32_t oldest = state_->cells[cell]->size() - 1;
    for (uint32_t thread = state_->threads.size() - 1; thread > host_thread && oldest > 0; --thread) {
      if (!state_->threads[thread]) continue;
      const uint32_t readable = oldest_readable(*state_, *state_->threads[thread], cell);
      if (readable < oldest && may_use(*state_, thread, cell, false)) oldest = readable;
    }
    if (oldest == 0) continue;
    History& history = state_->cells[cell].edit();
    history.erase(history.begin(), history.begin() + oldest);
  }
}

}  // namespace warpproof::explore
