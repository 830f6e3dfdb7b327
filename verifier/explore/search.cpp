#include "verifier/explore/search.hpp"

#include <random>

namespace warpproof::explore {

namespace {

// Breadth-first search never gets deep in a wide graph, so a few single runs go ahead of it.
constexpr uint64_t moves_before_probes = 2000, max_probe_length = 20'000;
constexpr unsigned probe_count = 4;
// Time for a shorter trace to turn up, after a probe has found a long one.
constexpr uint64_t moves_to_shorten = 20'000;
// A shorter search is over before other cores could help.
constexpr uint64_t moves_before_scouts = 10'000;

}  // namespace

Search::Search(Setting& setting, Machine& machine, Listener listener)
    : setting_(setting), machine_(machine), listener_(std::move(listener)) {}

bool Search::run() {
  initial_ = machine_.start();
  nodes_.emplace_back();
  visited_.emplace(hasher_(initial_), 0);
  frontier_.push_back({std::make_unique<State>(initial_)});
  if (machine_.met_trouble(initial_)) report(Machine::Effects(machine_.effects), [] { return Path{}; });

  std::vector<Sighting> probed;
  std::optional<uint64_t> restart_at;
  bool has_probed = false;
  uint64_t probed_at = 0;
  for (uint32_t node = 0; !frontier_.empty() && !stopped_; ++node) {
    // Going on a little lets one restart settle several contradictions.
    if (machine_.lessons.contradicted && !restart_at)
      restart_at = moves_ + std::min<uint64_t>(moves_ + 100, moves_before_probes);
    if (!has_probed && (moves_ >= moves_before_probes || (restart_at && moves_ >= *restart_at))) {
      has_probed = true;
      const auto tell = std::exchange(listener_.sighting,
                                      [&](Sighting sighting) { return probed.push_back(std::move(sighting)), true; });
      for (unsigned strategy = 0;
           strategy < probe_count && probed.empty() && !(strategy > 0 && machine_.lessons.contradicted); ++strategy)
        probe(strategy);
      listener_.sighting = tell;
      probed_at = moves_;
    }
    const bool out_of_budget = !listener_.may_continue(moves_), restarts = restart_at && moves_ >= *restart_at;
    if (out_of_budget || restarts || moves_ >= probed_at + moves_to_shorten)
      for (Sighting& sighting : std::exchange(probed, {})) stopped_ |= !listener_.sighting(std::move(sighting));
    if (out_of_budget || stopped_) return false;
    if (restarts) throw Restart{};
    advance(node);
  }
  for (Sighting& sighting : probed)
    if (sighting.race) listener_.sighting(std::move(sighting));
  if (stopped_) return false;
  if (machine_.lessons.contradicted) throw Restart{};
  if (has_back_edge_ && !saw_livelock_) find_fair_cycle();
  return true;
}

void Search::advance(uint32_t node) {
  if (const Scouts::Report* scouted = moves_ < moves_before_scouts ? nullptr : scouts_.report_on(node, frontier_)) {
    record(node, *scouted);
    scouts_.discard(std::move(frontier_.front()));
  } else {
    expander_.drop_successors();
    record(node, {expander_.expand(node, *frontier_.front().state), &expander_});
  }
  frontier_.pop_front();
}

void Search::record(uint32_t node, const Scouts::Report& report) {
  const State& state = *frontier_.front().state;
  const Expansion& expansion = report.expansion;
  nodes_[node].first_edge = edges_.size();
  nodes_[node].must_move = expansion.must_move;
  nodes_[node].may_idle = expansion.may_idle;
  moves_ += expansion.cost;
  saw_waiting_ |= expansion.saw_waiting;
  if (expansion.at_rest) report_rest(state, [&] { return path_to(node); });
  if (expansion.endless) report_livelock(state, path_to(node), *expansion.endless);
  for (Successor& successor : report.expander->successors_of(expansion)) add(node, successor, report.scout);
}

void Search::add(uint32_t parent, Successor& successor, unsigned maker) {
  const uint32_t target =
      successor.node != no_node ? successor.node : visited_.try_emplace(successor.print, nodes_.size()).first->second;
  if (successor.fair) {
    edges_.push_back(target);
    edge_bits_.push_back(successor.instruction_bit);
    if (successor.forks) forks_.emplace_back(parent, target);
    has_back_edge_ |= target <= parent;
  }
  if (successor.trouble)
    report(*successor.trouble, [&] {
      Path path = path_to(parent);
      path.push_back(successor.move);
      return path;
    });
  if (target < nodes_.size()) return;
  nodes_.push_back({parent, successor.move});
  frontier_.push_back({std::move(successor.state), maker});
}

Path Search::path_to(uint32_t node) const {
  Path path;
  for (; node != 0; node = nodes_[node].parent) path.push_back(nodes_[node].move);
  std::ranges::reverse(path);
  return path;
}

void Search::report(const Machine::Effects& effects, const std::function<Path()>& path) {
  for (const Race& race : effects.races) {
    Finding finding{FindingKind::DataRace,
                    "two threads access " + race.name + " with nothing to order them",
                    {{race.earlier_site, "one access"}, {race.later_site, "the other"}}};
    if (race.read_only)
      finding = {FindingKind::DataRace,
                 race.name + " is read through the read-only cache in a kernel that writes it",
                 {{race.earlier_site, "one access"}, {race.later_site, "the other"}},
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
  if (state.has_thread(Status::Excluded)) return;
  const bool ended = std::ranges::none_of(state.threads, [](const auto& thread) { return bool(thread); });
  if (ended || state.has_thread(Status::Failed)) {
    State last = state;
    return listener_.ending(last);
  }
  if (state.has_thread(Status::Spinning)) return report_livelock(state, path(), {});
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
  if (machine_.lessons.contradicted || saw_livelock_ || state.has_thread(Status::Failed) ||
      state.has_thread(Status::Excluded))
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
    std::vector<uint32_t> ready = state.ready_threads();
    if (ready.empty()) return report_rest(state, [&] { return path; });
    if (strategy == 1) std::ranges::reverse(ready);
    if (strategy > 1) std::ranges::shuffle(ready, random);
    const auto moves = [&](uint32_t thread) {
      const Move move{thread, strategy > 2 ? uint32_t(random() % machine_.choices(state, thread)) : 0};
      State next = state;
      if (!machine_.step(next, move) || (machine_.was_idle(state, next, thread) && machine_.effects.races.empty()))
        return false;
      state = std::move(next);
      path.push_back(move);
      if (machine_.met_trouble(state)) report(machine_.effects, [&] { return path; });
      return true;
    };
    if (!std::ranges::any_of(ready, moves) || machine_.effects.fault) return;
  }
}

}  // namespace warpproof::explore
