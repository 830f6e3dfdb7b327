#include "verifier/explore/expander.hpp"

namespace warpproof::explore {

namespace {

uint32_t instruction_bit(const Thread& thread) { return 1U << (thread.pc * 0x9e3779b1U >> 27); }

}  // namespace

// The move has just turned a copy of `state` into `next_`.
Successor Expander::successor_by(const State& state, Move move) {
  Successor successor{.move = move,
                      .print = hasher_(next_),
                      .instruction_bit = instruction_bit(*state.threads[move.thread]),
                      .fair = Machine::is_fair(state, move),
                      .forks = machine_.is_at_fork(state, move.thread)};
  if (const auto seen = visited_.find(successor.print); seen != visited_.end()) successor.node = seen->second;
  else if (given_.insert(successor.print).second) successor.state = std::make_unique<State>(next_);
  if (machine_.met_trouble(next_)) successor.trouble = std::make_unique<Machine::Effects>(machine_.effects);
  return successor;
}

Expander::Progress Expander::try_moves(const State& state, uint32_t index, Expansion& expansion) {
  const Thread& thread = *state.threads[index];
  const History* history =
      thread.cell < state.cells.size() && state.cells[thread.cell] ? &*state.cells[thread.cell] : nullptr;
  const uint32_t choices = machine_.choices(state, index);
  const auto key = [&](Word value) {
    return fingerprint(thread.print.low, thread.print.high, state.around->phase, value.bits, value.poison);
  };
  // Remembers the values on which a thread idles, one by one and as whole histories.
  Fingerprint all_values;
  if (history && choices > 1) {
    scratch_.clear();
    for (uint32_t choice = 0; choice < choices; ++choice)
      scratch_.push_back((*history)[history->size() - 1 - choice].value);
    const Fingerprint values = fingerprint_all(scratch_);
    if (idle_.contains(all_values = key({values.low, values.high})))
      return expansion.saw_waiting = true, Progress{.idles = true};
  }
  Progress progress;
  bool all_known_idle = true;
  for (uint32_t choice = 0; choice < choices; ++choice) {
    const Move move{index, choice};
    const Fingerprint with_value = history ? key((*history)[history->size() - 1 - choice].value) : Fingerprint{};
    bool idle = history && idle_.contains(with_value);
    if (!idle) {
      next_ = state;
      expansion.cost += cost_of_move(state);
      const bool open = machine_.step(next_, move);
      idle = open && machine_.was_idle(state, next_, index);
      if (idle && history && !machine_.effects.touched) idle_.insert(with_value);
      else all_known_idle = false;
      if (open && (!idle || !machine_.effects.races.empty())) {
        successors_.push_back(successor_by(state, move));
        ++expansion.successor_count;
        progress.moves_fairly |= !idle && Machine::is_fair(state, move);
      }
    }
    progress.idles |= idle && Machine::is_fair(state, move);
    expansion.saw_waiting |= idle;
  }
  if (history && choices > 1 && all_known_idle) idle_.insert(all_values);
  return progress;
}

Expansion Expander::expand(uint32_t node, const State& state) {
  const std::vector<uint32_t> ready = state.ready_threads();
  if (ready.empty()) return {.at_rest = true};

  // Of interchangeable threads, one stands for all.
  std::vector<uint32_t> stands_for(state.threads.size());
  hasher_(state);
  representatives_.clear();
  for (const uint32_t thread : ready)
    stands_for[thread] = representatives_.try_emplace(hasher_.signatures()[thread], thread).first->second;

  Expansion expansion{.first_successor = uint32_t(successors_.size())};
  std::vector<std::optional<Progress>> progress(state.threads.size());
  const auto try_all = [&](const std::vector<uint32_t>& threads) {
    for (const uint32_t thread : threads)
      if (auto& known = progress[stands_for[thread]]; !known) known = try_moves(state, stands_for[thread], expansion);
  };
  // A subset will do if a fair run has to move one of its threads, and it closes no cycle.
  const std::vector<uint32_t> subset = representatives_.size() > 1 ? persistent_set(state, ready) : ready;
  try_all(subset);
  const bool must_move = std::ranges::any_of(subset, [&](uint32_t thread) {
    const Progress& own = progress[stands_for[thread]].value();
    return own.moves_fairly && !own.idles && machine_.is_guaranteed(state, thread);
  });
  const bool closes_cycle = std::ranges::any_of(successors_of(expansion),
                                                [node](const Successor& successor) { return successor.node <= node; });
  if (!must_move || closes_cycle) try_all(ready);

  Path idling;
  bool stuck = true;
  for (const uint32_t thread : ready) {
    const auto& own = progress[stands_for[thread]];
    const uint32_t bit = instruction_bit(*state.threads[thread]);
    if (!own || own->idles) expansion.may_idle |= bit;
    if (own && own->idles) idling.push_back({thread, 0});
    else if (machine_.is_guaranteed(state, thread)) stuck = false, expansion.must_move |= own ? bit : 0;
  }
  if (stuck && (!idling.empty() || state.has_thread(Status::Spinning)))
    expansion.endless = std::make_unique<Path>(std::move(idling));
  return expansion;
}

}  // namespace warpproof::explore
