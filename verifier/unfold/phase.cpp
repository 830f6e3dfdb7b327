// Unfolds the threads that run together, and says how they end.
#include <fmt/format.h>

#include "verifier/unfold/likeness.hpp"
#include "verifier/unfold/unfolder.hpp"

namespace warpproof::unfolder {

namespace {

constexpr uint32_t max_threads = 2048;
constexpr double small_integers = 64;

// The thread can change nothing any more: it waits at a barrier, or spins on final values.
Value waits_for_ever(Context& context, uint32_t thread) {
  Unfolding& out = context.out;
  // Racing writes can leave several final values, and two reads need not agree on one.
  std::map<std::pair<uint32_t, uint32_t>, Value> finals;
  Value waits = truth(false);
  for (const Stop& stop : out.stops) {
    if (stop.thread != thread || stop.kind < Stop::Spin) continue;
    Value holds = stop.guard;
    std::map<uint32_t, uint32_t> reads_so_far;
    for (uint32_t event = stop.first_event; event < stop.end_event; ++event) {
      if (out.graph.events[event].kind != EventKind::Read) continue;
      const uint32_t location = out.graph.events[event].location;
      Value& last = finals[{location, context.task.model.total_coherence ? 0 : reads_so_far[location]++}];
      if (last.width == 0) last = context.final_value(location);
      holds = out.terms.both(
          holds, out.terms.implies(out.details[event].guard, out.terms.equal(out.details[event].value, last)));
    }
    waits = out.terms.either(waits, holds);
  }
  return waits;
}

// Returns whether every thread ends.
Value conclude(Context& context, Phase& phase, Value started) {
  Terms& terms = context.out.terms;
  resolve_barriers(context, phase);
  Value ended = truth(true), settled = started;
  for (uint32_t index = 0; index < phase.ends.size(); ++index) {
    ended = terms.both(ended, phase.ends[index].guard);
    settled =
        terms.both(settled, terms.either(phase.ends[index].guard, waits_for_ever(context, phase.first_thread + index)));
  }
  if (settled != terms.both(started, ended))
    context.out.stuck = terms.either(context.out.stuck, terms.both(settled, terms.invert(ended)));
  return ended;
}

void add_thread(Context& context, std::string name, Placement placement) {
  context.out.threads.push_back({std::move(name)});
  context.out.graph.threads.push_back(placement);
}

void refuse_unmodelled_uses(const Context& context, const Phase& phase, uint32_t site) {
  for (auto use = phase.uses.begin(); use != phase.uses.end(); ++use) {
    const Phase::Use& first = use->second;
    bool clash = first.mixed && first.by_several && first.written;
    bool stale = first.read_only && first.written;
    for (auto next = std::next(use); next != phase.uses.end() && next->first < use->first + first.size; ++next) {
      const Phase::Use& second = next->second;
      clash |=
          (first.written || second.written) && (first.by_several || second.by_several || first.thread != second.thread);
      stale |= (first.written || second.written) && (first.read_only || second.read_only);
    }
    if (stale)
      throw Undecided(context.task.program.where(site) +
                      ": the Z3 engine does not model a kernel that writes what it reads with ld.global.nc");
    if (clash)
      throw Undecided(context.task.program.where(site) +
                      ": the Z3 engine does not model threads that share memory at different sizes");
  }
}

// IEEE sums of small integers are exact, so a wrong sum among them is wrong over the reals.
Value inputs_are_small_integers(Unfolding& out) {
  Value all = truth(true);
  for (const Unfolding::Input& input : out.inputs) {
    if (!input.is_float) continue;
    const Format format = input.value.width == 32 ? Format::Single : Format::Double;
    Value any = truth(false);
    for (const double number : {0.0, 1.0, -1.0, 2.0, -2.0, 4.0, 8.0, small_integers})
      any = out.terms.either(any, out.terms.equal(input.value, encode(number, format)));
    all = out.terms.both(all, any);
  }
  return all;
}

void check_claims(Context& context, const Phase& phase, const Path& before, const Path& after, Value ended) {
  Terms& terms = context.out.terms;
  for (const auto& [address, claims] : phase.claims) {
    const Instruction& first = *claims[0].instruction;
    const auto update = first.kind<Update>();
    const Format format = first.operation.format;
    if (address::space(address) != Space::Global || std::ranges::any_of(claims, [&](const Phase::Claim& claim) {
          return claim.instruction->detail != first.detail;
        }))
      throw Undecided(context.task.program.where(first.site) +
                      ": contributes needs a location in global memory, and one operation for it");
    Value expected = context.host_memory(before, address, first.access.size), exact = truth(true);
    for (const Phase::Claim& claim : claims) {
      const Value folded = updated(terms, update, format, expected, claim.value);
      if (update == Update::FloatAdd)
        for (const Value term : {expected, claim.value}) {
          const Value whole =
              terms.float_equal(term, terms.float_op(Op::FloatToIntegral, format, Rounding::Zero, term), format);
          const Value small = terms.float_less(
              terms.magnitude(term), constant(encode(small_integers * small_integers, format), term.width), format);
          exact = terms.both(exact, terms.implies(claim.guard, terms.both(whole, small)));
        }
      expected = terms.select(claim.guard, folded, expected);
    }
    const Value found = context.host_memory(after, address, first.access.size);
    Value agrees = terms.equal(found, expected);
    if (first.access.is_float)
      agrees = terms.either(terms.float_equal(found, expected, format),
                            terms.both(terms.is_nan(found, format), terms.is_nan(expected, format)));
    if (update == Update::FloatAdd) {
      context.out.claims_float_sum = true;
      exact = terms.both(exact, inputs_are_small_integers(context.out));
    }
    context.out.claims.push_back({context.out.stops.size(), found, expected, first.access.is_float});
    context.out.stops.push_back({Stop::Fault, terms.both(terms.both(ended, exact), terms.invert(agrees)),
                                 claims[0].thread, first.site, FindingKind::Invariant,
                                 "the final value is not the fold of the contributions"});
  }
}

bool threads_are_alike(const Routine& kernel) {
  return std::ranges::none_of(kernel.code, [](const Instruction& instruction) {
    const auto special = instruction.kind<Special>();
    const bool own_index = special <= Special::ThreadZ || (special >= Special::BlockX && special <= Special::BlockZ);
    return (instruction.code == Opcode::Identify && own_index) || instruction.code == Opcode::Barrier ||
           (instruction.access.strong() && instruction.access.scope < Scope::Gpu);
  });
}

bool same_code(const Routine& a, const Routine& b) {
  return std::ranges::equal(a.code, b.code, [](const Instruction& x, const Instruction& y) {
    return x.code == y.code && x.operation == y.operation && x.detail == y.detail && x.result == y.result &&
           x.operands == y.operands && order_alike(x.access, y.access);
  });
}

// Whether exchanging thread `a` and the next changes nothing that the test or a model can tell.
bool can_swap_with_next(const Program& program, uint32_t a) {
  const Litmus& litmus = program.litmus.value();
  return placed_like_next(litmus.threads, a) && same_code(program.routines[a], program.routines[a + 1]) &&
         std::ranges::none_of(litmus.observed, [&](const Observed& observed) {
           return observed.thread == a || observed.thread == a + 1;
         });
}

}  // namespace

void unfold_litmus(Context& context) {
  const Program& program = context.task.program;
  const Litmus& litmus = program.litmus.value();
  Unfolding& out = context.out;
  out.graph.dialect = litmus.dialect;
  Phase phase;
  for (uint32_t thread = 0; thread < litmus.threads.size(); ++thread) {
    add_thread(context, program.routines[thread].name, litmus.threads[thread]);
    phase.ends.push_back(ThreadUnfolder(context, &phase, thread, thread).run(truth(true)));
  }
  out.finished = conclude(context, phase, truth(true));
  for (uint32_t first = 0, end = 1; first < litmus.threads.size(); first = end++) {
    while (end < litmus.threads.size() && can_swap_with_next(program, end - 1)) ++end;
    if (end > first + 1) out.interchangeable.emplace_back(first, end);
  }
  for (const Observed& observed : litmus.observed) {
    const Value value =
        observed.thread ? phase.ends[*observed.thread].registers[observed.index]
                        : context.final_value(context.location(phase, address::of(Space::Global, observed.index), 8));
    out.observed.push_back(value.width ? value : constant(0, 64));
  }
}

void unfold_launch(Context& context, Path& host, const LaunchShape& shape, uint32_t site) {
  Unfolding& out = context.out;
  const Program& program = context.task.program;
  if (shape.threads() > max_threads)
    throw Undecided(
        fmt::format("{}: the Z3 engine takes at most {} threads a launch", program.where(site), max_threads));
  Context::Footprint footprint{.after = host.streams.awaited(shape.stream)};
  for (const uint32_t earlier : std::set(footprint.after))
    footprint.after.merge(std::set(context.launches[earlier].after));
  context.launches.push_back(footprint);
  out.all_co_resident &= shape.co_resident(program);

  const Path before = host;
  const uint32_t first = out.threads.size();
  Phase phase{shape, &before, first};
  const Value started = out.terms.both(host.guard, context.progress);
  for (uint32_t thread = 0; thread < shape.threads(); ++thread) {
    add_thread(context, shape.thread_name(thread), shape.placement(thread, first));
    phase.ends.push_back(ThreadUnfolder(context, &phase, shape.kernel, first + thread).run(started));
  }
  refuse_unmodelled_uses(context, phase, site);
  const Value ended = conclude(context, phase, started);
  if (program.shared.empty() && threads_are_alike(program.routines[shape.kernel]))
    out.interchangeable.emplace_back(first, out.threads.size());

  for (const Path& end : phase.ends)
    for (const auto& [address, value] : end.memory.pieces())
      if (address::space(address) == Space::Global) host.memory.store(out.terms, address, value);
  for (const auto& [address, location] : phase.locations) {
    if (address::space(address) != Space::Global) continue;
    host.memory.store(out.terms, address, context.final_value(location));
    if (!out.locations[location].starts_undefined) continue;
    Value unwritten = ended;
    for (const uint32_t write : out.locations[location].writes)
      if (!out.graph.events[write].is_initial())
        unwritten = out.terms.both(unwritten, out.terms.invert(out.details[write].guard));
    context.stop({Stop::Doubt,
                  unwritten,
                  0,
                  site,
                  {},
                  "a location that threads share may be left uninitialised, which the Z3 engine does not follow"});
  }
  check_claims(context, phase, before, host, ended);
  context.progress = host.guard.is(1) ? ended : out.terms.both(context.progress, out.terms.implies(host.guard, ended));
  host.streams.enqueue(shape.stream, context.launches.size() - 1);
  host.running.insert(context.launches.size() - 1);
}

}  // namespace warpproof::unfolder
