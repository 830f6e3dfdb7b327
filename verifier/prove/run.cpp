#include "verifier/prove/run.hpp"

#include <fmt/format.h>

namespace warpproof::prove {

namespace {

bool is_subnormal(Terms& terms, Value value, Format format) { return terms.flush_subnormal(value, format) != value; }

}  // namespace

Run::Run(System& system, const LaunchShape& shape) : system_(system), terms_(system.terms), shape_(shape) {
  State::Thread first;
  for (const Value variable : system.locations[entry].variables)
    first.values.emplace_back(variable, constant(0, variable.width));
  state.threads.assign(shape.threads(), first);
  for (const Cell& cell : system.cells) state.cells.push_back(cell.initial);
}

Terms::Substitution Run::scope(const Move& move) const {
  Terms::Substitution values;
  for (const auto* fixed : {&system_.indices, &system_.sizes})
    for (const auto& [which, variable] : *fixed) values[variable.id] = constant(shape_.special(which, move.thread), 32);
  for (size_t cell = 0; cell < state.cells.size(); ++cell) values[system_.cells[cell].value.id] = state.cells[cell];
  for (const auto& [variable, value] : state.threads[move.thread].values) values[variable.id] = value;
  for (size_t i = 0; i < move.inputs.size(); ++i)
    values[system_.transitions[move.step].inputs[i].value.id] = move.inputs[i];
  return values;
}

Value Run::is_enabled(const Move& move) {
  Terms::Substitution values = scope(move);
  return terms_.substitute(system_.transitions[move.step].guard, values);
}

// A result is exact if rounding it up and down agree. Atomics flush subnormals, so those count as rounded.
void Run::note_roundings(Value term, Terms::Substitution& values) {
  for (const Value part : terms_.subterms(term)) {
    auto [operation, operands] = terms_[part];
    if (operation.op < Op::FloatAdd || operation.op > Op::FloatToFloat) continue;
    for (Value& operand : operands) operand = terms_.substitute(operand, values);
    for (unsigned i = 0; i < arity(operation.op); ++i) rounded_ |= is_subnormal(terms_, operands[i], operation.format);
    rounded_ |= is_subnormal(terms_, terms_.substitute(part, values), operation.target);
    const auto towards = [&, &operation = operation, &operands = operands](Rounding rounding) {
      operation.rounding = rounding;
      return terms_.apply(operation, operands[0], operands[1], operands[2]);
    };
    rounded_ |= !terms_.float_equal(towards(Rounding::Down), towards(Rounding::Up), operation.target).is(1);
  }
}

void Run::take(const Move& move) {
  const Transition& step = system_.transitions[move.step];
  Terms::Substitution values = scope(move);
  const bool over_reals = system_.claims_float_sum();
  if (over_reals) note_roundings(step.guard, values);
  for (const auto& [cell, value] : step.contributions) {
    const Cell& claimed = system_.cells[cell];
    Value& expected = expected_.try_emplace(cell, claimed.initial).first->second;
    if (over_reals) {
      Terms::Substitution so_far = scope(move);
      const Value folded = claimed.claim.value().apply(terms_, claimed.value, terms_.substitute(value, values));
      so_far[claimed.value.id] = expected;
      note_roundings(value, values);
      note_roundings(folded, so_far);
    }
    expected = claimed.claim.value().apply(terms_, expected, terms_.substitute(value, values));
  }
  State::Thread& thread = state.threads[move.thread] = {step.to};
  for (const auto& [variable, value] : step.updates) {
    if (over_reals) note_roundings(value, values);
    if (const uint32_t cell = system_.cell_of(variable); cell != none)
      state.cells[cell] = terms_.substitute(value, values);
    else thread.values.emplace_back(variable, terms_.substitute(value, values));
  }
  ended_ += step.to == finish;
  moves.push_back(move);
}

Value Run::value_of(const StatedInvariant& invariant) {
  Terms::Substitution values = scope({0, none});
  for (const auto& [kind, body, variable] : system_.aggregates) {
    Value all = constant(kind == Specification::All, body.width);
    for (uint32_t thread = 0; thread < state.threads.size(); ++thread) {
      Terms::Substitution own = scope({thread, none});
      all = terms_.binary(kind == Specification::All ? Op::And : Op::Add, all, terms_.substitute(body, own));
    }
    values[variable.id] = all;
  }
  return terms_.substitute(invariant.holds, values);
}

std::optional<Finding> Run::broken_claim(const Wording& wording) {
  for (const auto& [index, expected] : expected_) {
    const Cell& cell = system_.cells[index];
    const Fold fold = cell.claim.value();
    // A sum is claimed over the reals, so rounding, infinities and NaNs excuse it.
    const uint64_t infinity = layout_of(fold.format).infinity();
    const bool excused = fold.update == Update::FloatAdd && (rounded_ || (expected.bits & infinity) == infinity);
    if (excused || fold.agree(terms_, state.cells[index], expected).is(1)) continue;
    return Finding{FindingKind::Invariant,
                   "the final value is not the fold of the contributions",
                   {{cell.claim_site, fmt::format("the kernel ends with {}, but the contributions give {}",
                                                  wording.bits(cell.value, state.cells[index].bits),
                                                  wording.bits(cell.value, expected.bits))}}};
  }
  return std::nullopt;
}

std::optional<Finding> Run::fault(const Wording& wording) {
  std::optional<Finding> found;
  if (const auto* fault = moves.empty() ? nullptr : &system_.transitions[moves.back().step].fault; fault && *fault) {
    const auto [kind, message, site] = fault->value();
    if (!kind) return std::nullopt;
    found = {*kind, message, {{site, "in " + shape_.thread_name(moves.back().thread)}}};
  }
  for (const StatedInvariant& invariant : system_.invariants)
    if (!found && value_of(invariant).is(0))
      found = {FindingKind::Invariant,
               "an invariant does not hold",
               {{invariant.site, moves.empty() ? "false when the kernel starts" : "false after the last step below"}}};
  if (!found && ended_ == state.threads.size()) found = broken_claim(wording);
  if (found) found->witness = witness(wording);
  return found;
}

namespace {

// Relations take quadratic space, so a longer execution's graph holds only its start.
constexpr size_t max_events = 1500;

// Returns the access's first event. A location's first access also adds its initial write.
uint32_t add_events(Witness& witness, const Instruction& access, uint32_t thread, uint32_t location,
                    const std::string& name, const std::string& old, const std::string& now) {
  std::vector<Event>& events = witness.graph.events;
  const auto add = [&](Event event, const std::string& value) {
    if (event.atomic) event.access.order = order_of_half(event.access.order, event.kind);
    events.push_back(event);
    witness.event_labels.push_back(show_event(event, name, value));
  };
  if (std::ranges::count(events, location, &Event::location) == 0)
    add({.kind = EventKind::Write, .location = location}, old);
  const uint32_t first = events.size();
  const bool atomic = access.code == Opcode::Atomic;
  if (access.code != Opcode::Store) add({EventKind::Read, access.access, thread, location, access.site, atomic}, old);
  if (access.code != Opcode::Load) add({EventKind::Write, access.access, thread, location, access.site, atomic}, now);
  return first;
}

// In an interleaving each read returns the latest write.
void relate_in_order(Graph& graph) {
  graph.reset_relations();
  std::map<uint32_t, std::vector<uint32_t>> writes;
  for (uint32_t event = 0; event < graph.events.size(); ++event) {
    std::vector<uint32_t>& earlier = writes[graph.events[event].location];
    if (graph.events[event].kind == EventKind::Read) {
      graph[Choice::ReadsFrom].add(earlier.back(), event);
      continue;
    }
    for (const uint32_t write : earlier) graph[Choice::Coherence].add(write, event);
    earlier.push_back(event);
  }
}

}  // namespace

void Run::describe(const Move& move, const Wording& wording, Witness& witness) {
  std::vector<Step>& steps = witness.steps;
  const Transition& step = system_.transitions[move.step];
  const State before = {state.cells, {state.threads[move.thread]}};
  take(move);
  if (step.cell != none) {
    const Cell& cell = system_.cells[step.cell];
    const std::string old = wording.bits(cell.value, before.cells[step.cell].bits),
                      now = wording.bits(cell.value, state.cells[step.cell].bits);
    steps.push_back({move.thread, step.access->site,
                     step.access->code == Opcode::Atomic
                         ? show_update(cell.name, old, now)
                         : fmt::format("{} {} = {}", step.writes ? "write" : "read", cell.name, now)});
    if (old != now) steps.back().changes.emplace_back(cell.name, now);
    if (witness.graph.events.size() < max_events)
      steps.back().event = add_events(witness, *step.access, move.thread, step.cell, cell.name, old, now);
  }
  for (size_t i = 0; i < step.inputs.size(); ++i)
    steps.push_back(
        {move.thread, step.inputs[i].site, "any = " + wording.bits(step.inputs[i].value, move.inputs[i].bits)});
  for (const auto& [slot, variable] : system_.variables) {
    if (slot.kind != Slot::Named || step.fault) continue;
    const Value now = system_.after(state.threads[move.thread].values, variable);
    if (now == system_.after(before.threads[0].values, variable)) continue;
    const std::string name = wording.show(variable), value = wording.bits(variable, now.bits);
    steps.push_back({move.thread,
                     system_.locations[step.from == entry ? step.to : step.from].site,
                     name + " = " + value,
                     no_event,
                     {{witness.threads[move.thread] + ": " + name, value}}});
  }
  if (step.fault) return steps.push_back({move.thread, step.fault->site, "fails"});
  for (size_t index = 0; index < system_.invariants.size() && !steps.empty(); ++index)
    steps.back().changes.emplace_back(fmt::format("invariant {}", index + 1),
                                      value_of(system_.invariants[index]).is(0) ? "fails" : "holds");
}

std::shared_ptr<Witness> Run::witness(const Wording& wording) const {
  auto witness = std::make_shared<Witness>();
  for (uint32_t thread = 0; thread < state.threads.size(); ++thread)
    witness->threads.push_back(shape_.thread_name(thread)),
        witness->graph.threads.push_back(shape_.placement(thread, 0));
  Run replay(system_, shape_);
  for (const Move& move : moves) replay.describe(move, wording, *witness);
  relate_in_order(witness->graph);
  return witness;
}

}  // namespace warpproof::prove
