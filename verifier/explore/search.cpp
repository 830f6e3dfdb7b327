#include "verifier/explore/search.hpp"

#include <random>

namespace warpproof::explore {

namespace {

// Breadth-first search never gets deep in a wide graph, so a few single runs go ahead of it.
constexpr uint64_t moves_before_probes = 2000, max_probe_length = 20'000;
constexpr unsigned probe_count = 4;
// Time for a shorter trace to turn up, after a probe has found a long one.
constexpr uint64_t moves_to_shorten = 20'000;

// Budgets count moves, and one of a large state is worth several.
uint64_t cost_of_move(const State& state) { return 1 + state.threads.size() / 64; }

bool has_thread(const State& state, Status status) {
  return std::ranges::any_of(state.threads,
                             [status](const auto& thread) { return thread && thread->status == status; });
}

}  // namespace

Search::Search(Setting& setting, Machine& machine, Listener listener)
    : setting_(setting), machine_(machine), listener_(std::move(listener)) {}

bool Search::run() {
  initial_ = machine_.start();
  nodes_.emplace_back();
  visited_.emplace(hasher_(initial_), 0);
  frontier_.push_back(initial_);
  report(initial_, Machine::Effects(machine_.effects), [] { return Path{}; });

  std::vector<Sighting> probed;
  std::optional<uint64_t> restart_at;
  bool has_probed = false;
  uint64_t probed_at = 0;
  for (uint32_t node = 0; !frontier_.empty() && !stopped_; ++node) {
    // Going on a little lets one restart settle several contradictions.
    if (machine_.contradicted && !restart_at)
      restart_at = moves_ + std::min<uint64_t>(moves_ + 100, moves_before_probes);
    if (!has_probed && (moves_ >= moves_before_probes || (restart_at && moves_ >= *restart_at))) {
      has_probed = true;
      const auto tell = std::exchange(listener_.sighting,
                                      [&](Sighting sighting) { return probed.push_back(std::move(sighting)), true; });
      for (unsigned strategy = 0; strategy < probe_count && probed.empty() && !(strategy > 0 && machine_.contradicted);
           ++strategy)
        probe(strategy);
      listener_.sighting = tell;
      probed_at = moves_;
    }
    const bool out_of_budget = !listener_.may_continue(moves_), restarts = restart_at && moves_ >= *restart_at;
    if (out_of_budget || restarts || moves_ >= probed_at + moves_to_shorten)
      for (Sighting& sighting : std::exchange(probed, {})) stopped_ |= !listener_.sighting(std::move(sighting));
    if (out_of_budget || stopped_) return false;
    if (restarts) throw Restart{};
    expand(node, frontier_.front());
    frontier_.pop_front();
  }
  for (Sighting& sighting : probed)
    if (sighting.race) listener_.sighting(std::move(sighting));
  if (stopped_) return false;
  if (machine_.contradicted) throw Restart{};
  if (has_back_edge_ && !saw_livelock_) find_fair_cycle();
  return true;
}

std::vector<uint32_t> Search::ready_threads(const State& state) {
  std::vector<uint32_t> ready;
  for (uint32_t thread = 0; thread < state.threads.size(); ++thread)
    if (state.is(thread, Status::Ready)) ready.push_back(thread);
  return ready;
}

// A loop iteration that changes nothing can be left out: all it could add is synchronisation.
bool Search::is_idle(const State& before, const State& after, uint32_t thread) const {
  return !machine_.effects.changed && after.threads[thread] &&
         after.threads[thread]->print == before.threads[thread]->print;
}

Search::Progress Search::try_moves(const State& state, uint32_t index, std::vector<Successor>& successors) {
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
    if (idle_.contains(all_values = key({values.low, values.high}))) return {.idles = true};
  }
  Progress progress;
  bool all_known_idle = true;
  for (uint32_t choice = 0; choice < choices; ++choice) {
    const Move move{index, choice};
    const Fingerprint with_value = history ? key((*history)[history->size() - 1 - choice].value) : Fingerprint{};
    bool idle = history && idle_.contains(with_value);
    if (!idle) {
      State next = state;
      moves_ += cost_of_move(state);
      const bool open = machine_.step(next, move);
      idle = open && is_idle(state, next, index);
      if (idle && history && !machine_.effects.touched) idle_.insert(with_value);
      else all_known_idle = false;
      if (open && (!idle || !machine_.effects.races.empty())) {
        const Fingerprint print = hasher_(next);
        successors.push_back({move, std::move(next), print, std::move(machine_.effects)});
        progress.moves_fairly |= !idle && Machine::is_fair(state, move);
      }
    }
    progress.idles |= idle && Machine::is_fair(state, move);
    saw_waiting_ |= idle;
  }
  if (history && choices > 1 && all_known_idle) idle_.insert(all_values);
  return progress;
}

void Search::expand(uint32_t node, const State& state) {
  nodes_[node].first_edge = edges_.size();
  const auto path = [&] { return path_to(node); };
  const std::vector<uint32_t> ready = ready_threads(state);
  if (ready.empty()) return report_rest(state, path);

  // Of interchangeable threads, one stands for all.
  std::vector<uint32_t> stands_for(state.threads.size());
  hasher_(state);
  representatives_.clear();
  for (const uint32_t thread : ready)
    stands_for[thread] = representatives_.try_emplace(hasher_.signatures()[thread], thread).first->second;

  std::vector<Successor> successors;
  std::vector<std::optional<Progress>> progress(state.threads.size());
  const auto try_all = [&](const std::vector<uint32_t>& threads) {
    for (const uint32_t thread : threads)
      if (auto& known = progress[stands_for[thread]]; !known) known = try_moves(state, stands_for[thread], successors);
  };
  // A subset will do if a fair run has to move one of its threads, and it closes no cycle.
  const std::vector<uint32_t> subset = representatives_.size() > 1 ? persistent_set(state, ready) : ready;
  try_all(subset);
  const bool must_move = std::ranges::any_of(subset, [&](uint32_t thread) {
    const Progress& own = progress[stands_for[thread]].value();
    return own.moves_fairly && !own.idles && machine_.is_guaranteed(state, thread);
  });
  const bool closes_cycle = subset.size() < ready.size() && std::ranges::any_of(
                                                                successors,
                                                                [&](const Successor& successor) {
                                                                  const auto seen = visited_.find(successor.print);
                                                                  return seen != visited_.end() && seen->second <= node;
                                                                });
  if (!must_move || closes_cycle) try_all(ready);

  Path idling;
  bool stuck = true;
  for (const uint32_t thread : ready) {
    const auto& own = progress[stands_for[thread]];
    const uint32_t bit = instruction_bit(*state.threads[thread]);
    if (!own || own->idles) nodes_[node].may_idle |= bit;
    if (own && own->idles) idling.push_back({thread, 0});
    else if (machine_.is_guaranteed(state, thread)) stuck = false, nodes_[node].must_move |= own ? bit : 0;
  }
  if (stuck && (!idling.empty() || has_thread(state, Status::Spinning))) report_livelock(state, path(), idling);
  for (Successor& successor : successors) add(node, state, successor);
}

void Search::add(uint32_t parent, const State& from, Successor& successor) {
  const auto [entry, fresh] = visited_.try_emplace(successor.print, nodes_.size());
  if (Machine::is_fair(from, successor.move)) {
    edges_.push_back(entry->second);
    edge_bits_.push_back(instruction_bit(*from.threads[successor.move.thread]));
    if (machine_.is_at_fork(from, successor.move.thread)) forks_.emplace_back(parent, entry->second);
    has_back_edge_ |= entry->second <= parent;
  }
  report(successor.state, successor.effects, [&] {
    Path path = path_to(parent);
    path.push_back(successor.move);
    return path;
  });
  if (!fresh) return;
  nodes_.push_back({parent, successor.move});
  frontier_.push_back(std::move(successor.state));
}

Path Search::path_to(uint32_t node) const {
  Path path;
  for (; node != 0; node = nodes_[node].parent) path.push_back(nodes_[node].move);
  std::ranges::reverse(path);
  return path;
}

void Search::report(const State& state, const Machine::Effects& effects, const std::function<Path()>& path) {
  if ((effects.races.empty() && !effects.fault) || has_thread(state, Status::Excluded)) return;
  for (const Race& race : effects.races) {
    Finding finding{FindingKind::DataRace,
                    "two threads access " + race.name + " with nothing to order them",
                    {{race.earlier_site, "one access"}, {race.later_site, "the other"}}};
    if (race.read_only)
      finding = {FindingKind::DataRace,
                 race.name + " is read through the read-only cache after the kernel wrote it",
                 {{race.earlier_site, "written here"}, {race.later_site, "read here"}},
                 "use a plain load in place of __ldg"};
    stopped_ |= !listener_.sighting({finding, path(), race});
  }
  if (const auto& fault = effects.fault)
    stopped_ |= !listener_.sighting({{fault->kind,
                                      fault->message,
                                      {{fault->site, fault->thread.empty() ? "claimed here" : "in " + fault->thread}},
                                      fault->help},
                                     path()});
}

// No thread can move: the run has ended, or failed, or never will.
void Search::report_rest(const State& state, const std::function<Path()>& path) {
  if (has_thread(state, Status::Excluded)) return;
  const bool ended = std::ranges::none_of(state.threads, [](const auto& thread) { return bool(thread); });
  if (ended || has_thread(state, Status::Failed)) {
    State last = state;
    return listener_.ending(last);
  }
  if (has_thread(state, Status::Spinning)) return report_livelock(state, path(), {});
  Finding finding{FindingKind::NonTermination, "deadlock: every thread that has not ended is waiting"};
  std::set<uint32_t> sites;
  for (uint32_t thread = 1; thread < state.threads.size(); ++thread) {
    if (!state.threads[thread]) continue;
    const Instruction& at = machine_.next_instruction(*state.threads[thread]);
    if (at.code == Opcode::Collective)
      finding.kind = FindingKind::BarrierDivergence,
      finding.message = "a warp function waits for a lane in its mask that never comes";
    if (sites.insert(at.site).second)
      finding.places.push_back({at.site, machine_.thread_name(state, thread) + " waits here"});
  }
  stopped_ |= !listener_.sighting({finding, path()});
}

void Search::report_livelock(const State& state, Path stem, Path cycle) {
  // A thread may seem to spin only because the write that it waits for is not yet known to be contended.
  if (machine_.contradicted || saw_livelock_ || has_thread(state, Status::Failed) ||
      has_thread(state, Status::Excluded))
    return;
  saw_livelock_ = true;
  Finding finding{FindingKind::NonTermination, "a loop can repeat for ever"};
  std::set<uint32_t> sites;
  for (uint32_t thread = 0; thread < state.threads.size(); ++thread) {
    if (!state.threads[thread]) continue;
    const uint32_t site = machine_.next_instruction(*state.threads[thread]).site;
    const std::string name = machine_.thread_name(state, thread);
    if (state.is(thread, Status::Spinning) || std::ranges::count(cycle, thread, &Move::thread) > 0) {
      if (sites.insert(site).second) finding.places.push_back({site, name + " stays in this loop"});
    } else if (state.is(thread, Status::Ready) && finding.help.empty()) {
      finding.help = "nothing obliges the scheduler to run " + name + " meanwhile (see --scheduler)";
    }
  }
  stopped_ |= !listener_.sighting({finding, std::move(stem), std::nullopt, std::move(cycle)});
}

// Lowest thread first, highest first, and then at random.
void Search::probe(unsigned strategy) {
  std::mt19937 random(strategy);
  State state = initial_;
  Path path;
  while (path.size() < max_probe_length && listener_.may_continue(moves_ += cost_of_move(state))) {
    std::vector<uint32_t> ready = ready_threads(state);
    if (ready.empty()) return report_rest(state, [&] { return path; });
    if (strategy == 1) std::ranges::reverse(ready);
    if (strategy > 1) std::ranges::shuffle(ready, random);
    const auto moves = [&](uint32_t thread) {
      const Move move{thread, strategy > 2 ? uint32_t(random() % machine_.choices(state, thread)) : 0};
      State next = state;
      if (!machine_.step(next, move) || (is_idle(state, next, thread) && machine_.effects.races.empty())) return false;
      state = std::move(next);
      path.push_back(move);
      report(state, machine_.effects, [&] { return path; });
      return true;
    };
    if (!std::ranges::any_of(ready, moves) || machine_.effects.fault) return;
  }
}

}  // namespace warpproof::explore
