#include "verifier/explore/state.hpp"

namespace warpproof::explore {

namespace {

template <class... Words>
Fingerprint tagged(Fingerprint print, Words... tags) {
  return print == Fingerprint{} ? print : fingerprint(print.low, print.high, tags...);
}

Fingerprint print_of(const Launch& launch) {
  const auto& [kernel, grid, block, cluster, dynamic_shared, stream, workspace, parameters, allowed_shared,
               wide_clusters] = launch.shape;
  Fingerprint sum = fingerprint(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, cluster.x, cluster.y,
                                cluster.z, dynamic_shared, workspace, launch.stage, launch.alone);
  sum += tagged(launch.parameters.print(), 0);
  for (const uint32_t earlier : launch.after) sum += fingerprint(earlier);
  if (launch.memory_before) sum += tagged(launch.memory_before->print(), 1);
  for (const auto& [address, claim] : launch.claims)
    sum += fingerprint(address, claim.instruction->detail, claim.expected.bits, claim.expected.poison);
  return tagged(sum, launch.id);
}

}  // namespace

void add_past_read(std::vector<PastRead>& reads, PastRead read) {
  const auto found = std::ranges::find(reads, read.cell, &PastRead::cell);
  if (found == reads.end()) reads.push_back(read);
  else *found = {read.cell, std::min(found->stage, read.stage), found->decides_loop && read.decides_loop};
}

bool State::has_thread(Status status) const {
  return std::ranges::any_of(threads, [status](const auto& thread) { return thread && thread->status == status; });
}

std::vector<uint32_t> State::ready_threads() const {
  std::vector<uint32_t> ready;
  ready.reserve(threads.size());
  for (uint32_t thread = 0; thread < threads.size(); ++thread)
    if (is(thread, Status::Ready)) ready.push_back(thread);
  return ready;
}

Fingerprint StateHasher::known_epochs(uint32_t thread, uint64_t up_to) const {
  Fingerprint sum;
  const Epochs& epochs = *state_->epochs;
  for (auto epoch = epochs.lower_bound({thread, 0});
       epoch != epochs.end() && epoch->first.first == thread && epoch->first.second <= up_to; ++epoch)
    sum += names_[epoch - epochs.begin()];
  return sum;
}

Fingerprint StateHasher::of(const View& view) {
  if (&view.entries() == last_view_) return last_print_;
  Fingerprint sum;
  for (const auto& [key, time] : view.entries()) {
    if (key >= View::first_launch) {
      sum += fingerprint(key);
    } else if (key < View::first_cell) {
      sum += known_epochs(key, time);
    } else if (const Shared<History>& history = state_->cells[key - View::first_cell]) {
      const auto rank = std::ranges::upper_bound(*history, time, {}, &Write::stamp) - history->begin();
      if (rank > 1) sum += fingerprint(key, rank);
    }
  }
  last_view_ = &view.entries();
  return last_print_ = sum;
}

Fingerprint StateHasher::of(const Releases& releases) {
  Fingerprint sum;
  for (const Release& release : releases)
    sum += tagged(of(release.view), release.scope, release.cell, release.from.block, release.from.gpu);
  return sum;
}

Fingerprint StateHasher::of(const Surroundings& around) {
  if (!around.print) {
    Fingerprint sum = fingerprint(around.phase, around.next_launch);
    for (const Launch& launch : around.launches) sum += print_of(launch);
    for (const auto& [stream, awaited] : around.streams.entries())
      for (const uint32_t launch : awaited) sum += fingerprint(stream, launch, 0);
    sum += tagged(fingerprint_all(around.printed), 2);
    for (const std::string& text : around.printed_by_kernels) sum += tagged(fingerprint_all(text), 3);
    sum += tagged(fingerprint_all(around.observed), 4);
    around.print = sum;
  }
  Fingerprint sum = *around.print;
  for (const Launch& launch : around.launches) sum += tagged(of(launch.view), 5, launch.id);
  for (size_t i = 0, queued = 0; i < around.arrivals.size(); ++i) {
    const Arrival& arrival = around.arrivals[i];
    queued = i > 0 && around.arrivals[i - 1].thread == arrival.thread ? queued + 1 : 0;
    const Fingerprint view = of(arrival.view);
    sum += fingerprint(arrival.kind, arrival.thread, arrival.number, arrival.count, queued, view.low, view.high);
  }
  return sum += tagged(of(around.sc_fences), 6);
}

// An epoch is named by its records. If others could have the same ones, and it has been released, the
// name also takes its thread's number: that forgoes some symmetry, but never merges unlike states.
Fingerprint StateHasher::operator()(const State& state) {
  state_ = &state;
  last_view_ = nullptr;
  Fingerprint sum = state.memory->print();
  names_.clear();
  for (const auto& [key, epoch] : *state.epochs) {
    names_.push_back(tagged(epoch.records, epoch.released, !epoch.released || epoch.unique ? 0 : key.first + 1));
    sum += names_.back();
  }
  signatures_.assign(state.threads.size(), {});
  for (uint32_t index = 0; index < state.threads.size(); ++index) {
    if (!state.threads[index]) continue;
    const Thread& thread = *state.threads[index];
    Fingerprint knowledge = of(thread.view);
    if (!names_.empty()) knowledge += tagged(known_epochs(index, thread.epoch), 0);
    if (!thread.observed.empty()) knowledge += tagged(of(thread.observed), 1);
    if (!thread.released.empty()) knowledge += tagged(of(thread.released), 2);
    for (const PastRead& read : thread.past_reads) knowledge += fingerprint(read.cell, read.stage, read.decides_loop);
    sum += signatures_[index] =
        knowledge == Fingerprint{} ? thread.print : tagged(knowledge, thread.print.low, thread.print.high);
  }
  for (size_t cell = 0; cell < state.cells.size(); ++cell)
    for (size_t rank = 0; state.cells[cell] && rank < state.cells[cell]->size(); ++rank) {
      const Write& write = (*state.cells[cell])[rank];
      const Fingerprint released = of(write.releases);
      sum += fingerprint(cell << 32 | rank, write.value.bits, write.value.poison,
                         uint64_t(write.place.block) << 32 | write.place.gpu,
                         unsigned(write.scope) << 3 | unsigned(write.partial && rank > 0) << 2 |
                             unsigned(write.strong) << 1 | unsigned(write.atomic && rank > 0),
                         released.low, released.high);
    }
  return sum += of(*state.around);
}

}  // namespace warpproof::explore
