#include "verifier/prove/sampling.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "verifier/ir/flow.hpp"

namespace warpproof::prove {

namespace {

constexpr unsigned draws_per_step = 24, threads_per_size = 1200, most_runs = 300, most_recurrences_tried = 6;
constexpr unsigned most_faults_compared = 8;
constexpr size_t moves_per_thread = 48, warm_up_rounds = 6, longest_period = 12, most_threads_in_a_cycle = 8;
constexpr double infinity = std::numeric_limits<double>::infinity(),
                 not_a_number = std::numeric_limits<double>::quiet_NaN();

// Every value of a state, in an order that depends only on the threads' locations.
std::vector<Value*> values_of(State& state) {
  std::vector<Value*> all;
  all.reserve(state.cells.size());
  for (Value& cell : state.cells) all.push_back(&cell);
  for (State::Thread& thread : state.threads)
    for (auto& [variable, value] : thread.values) all.push_back(&value);
  return all;
}

std::optional<std::vector<Value>> difference(Terms& terms, State first, State second) {
  if (!std::ranges::equal(first.threads, second.threads, {}, &State::Thread::location, &State::Thread::location))
    return std::nullopt;
  std::vector<Value> steps;
  const std::vector<Value*> earlier = values_of(first), later = values_of(second);
  steps.reserve(earlier.size());
  for (size_t i = 0; i < earlier.size(); ++i) steps.push_back(terms.sub(*later[i], *earlier[i]));
  return steps;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): the same file must give the same report.
Sampler::Sampler(System& system, const Deadline& deadline, Scheduler scheduler)
    : system_(system),
      terms_(system.terms),
      deadline_(deadline),
      may_starve_(scheduler == Scheduler::Unfair),
      wording_(system) {
  for (const Transition& step : system.transitions)
    for (const Value term : terms_.subterms(step.guard))
      for (const Value operand : terms_[term].operands)
        if (term.width == 1 && operand.known() && operand.bits > 1) thresholds_.push_back(operand);
}

smt::Theory& Sampler::theory() { return theory_ ? *theory_ : theory_.emplace(terms_); }

LaunchShape Sampler::blocks(uint32_t count) const {
  LaunchShape shape = system_.launch.shape;
  shape.grid = {count};
  shape.block = {};
  return shape;
}

Value Sampler::draw(const Input& input) {
  const unsigned width = input.value.width;
  const auto pick = [&](const auto& values) { return values[random_() % std::size(values)]; };
  const bool edge = edges_ && random_() % 2;
  if (edge && pool_.empty() && !thresholds_.empty() && random_() % 2)
    if (const Value threshold = pick(thresholds_); threshold.width == width)
      return terms_.add(threshold, random_() % 3 - 1);
  if (input.is_float) {
    static const Pool ordinary{1, 2, 3, 5, 8, -2, -3, 0},
        special{-0.0, not_a_number, -not_a_number, infinity, -infinity, 0.5, -0.5, 3e38, -3e38, 1e-30};
    const double number = pick(!pool_.empty() ? pool_ : edge ? special : ordinary);
    const Format format = width == 64 ? Format::Double : Format::Single;
    return constant((encode(number, format) & low_bits(width - 1)) | uint64_t(std::signbit(number)) << (width - 1),
                    width);
  }
  const uint64_t sign = 1ULL << (width - 1);
  const uint64_t special[] = {0, ~0ULL, ~1ULL, sign, sign - 1, random_(), random_() % 1000, 1ULL << random_() % width};
  return constant(edge ? pick(special) : 1 + random_() % 9, width);
}

bool Sampler::solve_inputs(Run& run, uint32_t thread) {
  for (uint32_t step = 0; step < system_.transitions.size(); ++step) {
    if (system_.transitions[step].from != run.state.threads[thread].location) continue;
    Move move{thread, step};
    theory().suppose({}, smt::Roundings::Ieee);
    if (!theory().possible(run.is_enabled(move), deadline_)) continue;
    for (const Input& input : system_.transitions[step].inputs)
      move.inputs.push_back(constant(theory().value(input.value), input.value.width));
    if (run.is_enabled(move).is(1)) return run.take(move), true;
  }
  return false;
}

// Returns false if an assume() stops the thread, so that the run does not count.
bool Sampler::advance(Run& run, uint32_t thread) {
  for (unsigned attempt = 0; attempt < draws_per_step; ++attempt) {
    std::map<uint32_t, Value> drawn;
    for (uint32_t step = 0; step < system_.transitions.size(); ++step) {
      if (system_.transitions[step].from != run.state.threads[thread].location) continue;
      Move move{thread, step};
      for (const Input& input : system_.transitions[step].inputs)
        move.inputs.push_back(drawn.try_emplace(input.value.id, draw(input)).first->second);
      if (run.is_enabled(move).is(1)) return run.take(move), true;
    }
    if (drawn.empty()) break;
  }
  blocked_ = !solves_ || !solve_inputs(run, thread);
  return !blocked_;
}

// A thread goes on `stickiness` times in 16. After a fault the others go on too, in case one of
// their assumptions rules the run out.
std::optional<Finding> Sampler::play(Run& run, size_t most_moves, unsigned stickiness) {
  blocked_ = false;
  std::vector<uint32_t> running(run.state.threads.size());
  std::iota(running.rbegin(), running.rend(), 0);
  std::optional<Finding> found = run.fault(wording_);
  for (size_t current = running.size() - 1;
       !running.empty() && run.moves.size() < most_moves && (!found || system_.assumes);) {
    if (run.moves.size() % 1024 == 0) deadline_.check();
    if (random_() % 16 >= stickiness) current = random_() % running.size();
    if (!advance(run, running[current])) return std::nullopt;
    if (!found) found = run.fault(wording_);
    if (run.is_running(running[current])) continue;
    running[current] = running.back();
    running.pop_back();
    current = running.size() - 1;
  }
  return found;
}

// Whether the moves that led from `first` to `second` lead from first + k * (second - first) to the
// next such state, whatever k is.
std::optional<Finding> Sampler::recurrent_set(const Run& run, const LaunchShape& shape, const State& first,
                                              const State& second, size_t stem, size_t length) {
  const std::vector<Value> strides = difference(terms_, first, second).value();
  const Value k = terms_.variable(64);
  const auto shifted = [&](State state) {
    const std::vector<Value*> values = values_of(state);
    for (size_t i = 0; i < values.size(); ++i)
      if (!strides[i].is(0))
        *values[i] = terms_.add(*values[i], terms_.binary(Op::Mul, terms_.resize(k, strides[i].width), strides[i]));
    return state;
  };
  Run symbolic(system_, shape);
  symbolic.state = shifted(first);
  Value closed = truth(true);
  for (size_t i = stem; i < stem + length; ++i) {
    closed = terms_.both(closed, symbolic.is_enabled(run.moves[i]));
    symbolic.take(run.moves[i]);
  }
  State next = shifted(second);
  const std::vector<Value*> reached = values_of(symbolic.state), wanted = values_of(next);
  for (size_t i = 0; i < wanted.size(); ++i) closed = terms_.both(closed, terms_.equal(*reached[i], *wanted[i]));
  if (!closed.is(1)) {
    theory().suppose({}, smt::Roundings::Arbitrary);
    if (theory().possible(terms_.invert(closed), deadline_)) return std::nullopt;
  }

  Finding finding{FindingKind::NonTermination, "a loop can repeat for ever"};
  std::vector<std::string> members;
  size_t index = 0;
  const auto describe = [&](Value variable, Value value, const std::string& owner) {
    if (const int64_t stride = to_signed(strides[index++].bits, value.width))
      members.push_back(
          fmt::format("{}{} = {} {} {}k", owner, wording_.show(variable), wording_.bits(variable, value.bits),
                      stride < 0 ? '-' : '+',
                      stride == 1 || stride == -1 ? "" : std::to_string(stride < 0 ? -uint64_t(stride) : stride)));
  };
  for (size_t cell = 0; cell < first.cells.size(); ++cell) describe(system_.cells[cell].value, first.cells[cell], "");
  for (uint32_t thread = 0; thread < first.threads.size(); ++thread) {
    for (const auto& [variable, value] : first.threads[thread].values)
      describe(variable, value, shape.thread_name(thread) + "'s ");
    if (std::ranges::count(std::span(run.moves).subspan(stem, length), thread, &Move::thread) > 0)
      finding.places.push_back(
          {system_.locations[first.threads[thread].location].site, shape.thread_name(thread) + " stays in this loop"});
  }
  if (!members.empty())
    finding.help = "the states with " + listed(members) +
                   " are a recurrent set: for every k, the repeating steps lead from k to k + 1";
  Run shown(system_, shape);
  for (size_t i = 0; i < stem; ++i) shown.take(run.moves[i]);
  const size_t cycle_start = shown.witness(wording_)->steps.size();
  for (size_t i = stem; i < stem + length; ++i) shown.take(run.moves[i]);
  const auto witness = shown.witness(wording_);
  witness->cycle_start = cycle_start;
  finding.witness = witness;
  return finding;
}

// Every thread that is left gets a turn in each round, unless the scheduler may starve all but one.
std::optional<Finding> Sampler::find_recurrence(Run& run, const LaunchShape& shape) {
  std::vector<std::pair<State, size_t>> rounds;
  const uint32_t favoured = may_starve_ && random_() % 2 ? random_() % run.state.threads.size() : none;
  while (rounds.size() <= warm_up_rounds + 2 * longest_period) {
    const size_t before = run.moves.size();
    rounds.emplace_back(run.state, before);
    for (uint32_t thread = 0; thread < run.state.threads.size(); ++thread) {
      if (run.state.threads[thread].location == none) return std::nullopt;
      if (run.is_running(thread) && (favoured == none || favoured == thread) && !advance(run, thread))
        return std::nullopt;
    }
    if (run.moves.size() == before) return std::nullopt;
  }
  for (size_t start = 0; start <= warm_up_rounds; ++start)
    for (size_t period = 1; period <= longest_period; ++period) {
      const auto& [first, stem] = rounds[start];
      const auto& [second, end] = rounds[start + period];
      const auto stride = difference(terms_, first, second);
      if (!stride || stride != difference(terms_, second, rounds[start + 2 * period].first) ||
          rounds.back().second - rounds[rounds.size() - 2].second != (end - stem) / period)
        continue;
      ++recurrences_tried_;
      return recurrent_set(run, shape, first, second, stem, end - stem);
    }
  return std::nullopt;
}

std::optional<Finding> Sampler::find_fault(const LaunchShape& shape, bool only_endless) {
  const size_t threads = shape.threads();
  const bool may_cycle = threads <= most_threads_in_a_cycle && has_loop(system_.kernel());
  const unsigned runs = std::clamp<unsigned>(threads_per_size / threads, 2, most_runs);
  std::optional<Finding> shortest, endless;
  pool_.clear();
  recurrences_tried_ = 0;
  for (unsigned attempt = 0, faults = 0; attempt < runs && !only_endless; ++attempt) {
    edges_ = attempt >= runs / 2;
    if (faults == most_faults_compared || (shortest && attempt == runs / 2)) break;
    Run run(system_, shape);
    auto found = play(run, moves_per_thread * threads, attempt % (runs / 2) == 0 ? 16 : attempt % 4 * 4);
    faults += found.has_value();
    if (found && (!shortest || found->witness->steps.size() < shortest->witness->steps.size()))
      shortest = std::move(found);
  }
  for (unsigned attempt = 0;
       attempt < runs && may_cycle && !shortest && !endless && recurrences_tried_ < most_recurrences_tried; ++attempt) {
    edges_ = attempt % 2;
    Run run(system_, shape);
    if (!play(run, random_() % (6 * threads), attempt % 4 * 4) && !blocked_) endless = find_recurrence(run, shape);
  }
  return shortest ? shortest : endless;
}

bool Sampler::finds_execution(const LaunchShape& shape) {
  pool_.clear();
  solves_ = true;
  bool ends = false;
  for (unsigned attempt = 0; attempt < draws_per_step && !ends; ++attempt) {
    edges_ = attempt % 2;
    Run run(system_, shape);
    play(run, (moves_per_thread << attempt / 2) * shape.threads(), attempt < 2 ? 16 : 8);
    ends =
        std::ranges::all_of(run.state.threads, [](const State::Thread& thread) { return thread.location == finish; });
  }
  solves_ = false;
  return ends;
}

std::string Sampler::inputs_of(const Run& run) const {
  std::vector<std::string> inputs;
  for (const Move& move : run.moves)
    for (size_t i = 0; i < move.inputs.size(); ++i)
      inputs.push_back(wording_.bits(system_.transitions[move.step].inputs[i].value, move.inputs[i].bits));
  return listed(inputs);
}

std::optional<Section> Sampler::order_dependence() {
  const auto summed = std::ranges::find_if(
      system_.cells, [](const Cell& cell) { return cell.claim && cell.claim->update == Update::FloatAdd; });
  if (summed == system_.cells.end()) return std::nullopt;
  const double large = summed->value.width == 64 ? 1e17 : 1e8;
  const size_t cell = summed - system_.cells.begin();
  for (unsigned attempt = 0; attempt < most_runs; ++attempt) {
    pool_ = attempt < most_runs / 2 ? Pool{1, large, -large} : Pool{0.1, 0.2, 0.3, 0.7, 1, 3.3};
    // The threads run one after another, and each draws the same inputs in both orders.
    std::vector<Run> runs;
    for (const auto order : {std::array{0U, 1U, 2U}, std::array{0U, 2U, 1U}}) {
      Run& run = runs.emplace_back(system_, blocks(3));
      for (const uint32_t thread : order) {
        random_.seed(3 * attempt + thread);
        while (run.is_running(thread) && run.moves.size() < 3 * moves_per_thread && advance(run, thread)) {
        }
      }
      if (std::ranges::count(run.state.threads, finish, &State::Thread::location) < 3) runs.pop_back();
    }
    if (runs.size() < 2 ||
        summed->claim.value().agree(terms_, runs[0].state.cells[cell], runs[1].state.cells[cell]).is(1))
      continue;
    const auto tell = [&](const Run& run) {
      const std::string inputs = inputs_of(run);
      return fmt::format("{} = {}{}", summed->name, wording_.bits(summed->value, run.state.cells[cell].bits),
                         inputs.empty() ? "" : " (inputs " + inputs + ")");
    };
    return Section{
        "under IEEE arithmetic, order matters",
        {{fmt::format("Blocks 0, 1 and 2, one after another, end with {}. In the order 0, 2, 1 they end with {}.",
                      tell(runs[0]), tell(runs[1]))}}};
  }
  return std::nullopt;
}

std::optional<Section> Sampler::breaking_floats() {
  if (std::ranges::none_of(
          system_.cells, [](const Cell& cell) { return cell.claim && cell.claim->update > Update::FloatAddFlushing; }))
    return std::nullopt;
  const std::pair<const char*, Pool> kinds[] = {{"positive numbers", {1, 2, 3}},
                                                {"negative numbers", {-2, -3, -0.5}},
                                                {"negative zero", {-0.0}},
                                                {"infinities", {infinity, -infinity}},
                                                {"NaN", {not_a_number, -not_a_number}}};
  Section section{"the floats that break it"};
  for (const auto& [kind, pool] : kinds) {
    pool_ = pool;
    for (unsigned attempt = 0; attempt < 2 * draws_per_step; ++attempt) {
      Run run(system_, blocks(1 + attempt / draws_per_step));
      const auto found = play(run, 2 * moves_per_thread, 8);
      if (!found || inputs_of(run).empty()) continue;
      const Cell& cell =
          *std::ranges::find_if(system_.cells, [](const Cell& one) { return one.claim && one.claim->on_floats(); });
      section.paragraphs.push_back(
          {fmt::format("{}: from {} = {}, with {}, {}", kind, cell.name, wording_.bits(cell.value, cell.initial.bits),
                       inputs_of(run), found->places[0].text)});
      break;
    }
  }
  return section.paragraphs.empty() ? std::nullopt : std::optional(section);
}

}  // namespace warpproof::prove
