#include "verifier/unfold/unfolder.hpp"

namespace warpproof {

namespace unfolder {

namespace {
constexpr size_t max_events = 4096;
}

Value Context::undefined(unsigned width) {
  const Value variable = out.terms.variable(width);
  undefined_variables.insert(variable.id);
  return variable;
}

// `owner` tells apart the stacks of threads and the shared memory of launches.
Value Context::initial_memory(uint64_t owner, uint64_t address, unsigned size) {
  const bool global = address::space(address) == Space::Global;
  if (global && address::object(address) < task.program.globals.size())
    return constant(task.program.globals[address::object(address)].initial_bits(address::offset(address), size),
                    size * 8);
  Value value;
  for (unsigned i = 0; i < size; ++i) {
    Value& byte = undefined_bytes[{global ? 0 : owner, address + i}];
    if (byte.width == 0) byte = undefined(8);
    value = i ? out.terms.concatenate(byte, value) : byte;
  }
  return value;
}

Value Context::host_memory(const Path& host, uint64_t address, unsigned size) {
  return host.memory.load(out.terms, address, size,
                          [&](uint64_t at, unsigned bytes) { return initial_memory(0, at, bytes); });
}

uint32_t Context::add_event(const Event& event, Unfolding::Details details) {
  if (out.details.size() == max_events)
    throw Undecided("the unrolled program has more than the limit of 4,096 shared events");
  if (event.kind == EventKind::Write) out.locations[event.location].writes.push_back(out.details.size());
  out.graph.events.push_back(event);
  out.details.push_back(details);
  return out.details.size() - 1;
}

uint32_t Context::location(Phase& phase, uint64_t address, unsigned size) {
  const auto [entry, fresh] = phase.locations.try_emplace(address, out.locations.size());
  if (!fresh) return entry->second;
  const bool shared = address::space(address) == Space::Shared;
  const uint32_t object = address::object(address);
  const Variable* variable = shared ? &task.program.shared[object] : nullptr;
  out.locations.push_back(
      {show_location(variable ? variable->name : objects[object].name, variable ? variable->size : objects[object].size,
                     address::offset(address), size)});
  const Value initial = shared || !phase.host ? initial_memory(phase.first_thread, address, size)
                                              : host_memory(*phase.host, address, size);
  if (!initial.known())
    out.locations.back().starts_undefined = std::ranges::any_of(
        out.terms.variables_in(initial), [&](Value part) { return undefined_variables.contains(part.id); });
  add_event({.kind = EventKind::Write, .access = {.size = uint8_t(size)}, .location = entry->second},
            {truth(true), initial});
  return entry->second;
}

Value Context::final_value(uint32_t location) {
  const Value initial = out.details[out.locations[location].writes[0]].value;
  if (out.locations[location].writes.size() == 1) return initial;
  return out.finals.emplace_back(Unfolding::Final{location, out.terms.variable(initial.width)}).value;
}

void Context::stop(Stop stop) {
  stop.guard = out.terms.both(stop.guard, progress);
  if (!stop.guard.is(0)) out.stops.push_back(std::move(stop));
}

}  // namespace unfolder

namespace {

void unfold_host(unfolder::Context& context) {
  Unfolding& out = context.out;
  out.threads.push_back({"host"});
  out.graph.threads.push_back({~0U, ~0U, ~0U, ~0U});
  const Value ended = unfolder::ThreadUnfolder(context, nullptr, 0, 0).run(truth(true)).guard;
  out.finished = out.terms.both(ended, context.progress);
  for (const Unfolding::Stop& stop : out.stops)
    if (stop.kind == Unfolding::Stop::Spin && stop.thread == 0) out.stuck = out.terms.either(out.stuck, stop.guard);
}

bool mentions_syntactic_dependencies(const cat::Model& model) {
  return std::ranges::any_of(model.nodes, [](const cat::Node& node) {
    return node.primitive &&
           (node.primitive->name == "data" || node.primitive->name == "addr" || node.primitive->name == "ctrl");
  });
}

}  // namespace

std::unique_ptr<Unfolding> unfold(const Task& task, const LoopBounds& bounds) {
  for (std::set<std::pair<uint32_t, uint64_t>> contended;;) {
    auto out = std::make_unique<Unfolding>();
    unfolder::Context context{task, bounds, *out, contended};
    for (const Variable& global : task.program.globals)
      context.objects.push_back({global.name, global.size, global.side});
    try {
      task.program.litmus ? unfolder::unfold_litmus(context) : unfold_host(context);
    } catch (const Undecided&) {
      if (!context.found_contention || task.deadline.passed()) throw;
    }
    if (context.found_contention) continue;
    out->graph.reset_relations();
    if (mentions_syntactic_dependencies(task.model)) out->record_syntactic_dependencies();
    return out;
  }
}

}  // namespace warpproof
