#include "verifier/explore/host_run.hpp"

#include "verifier/explore/machine.hpp"
#include "verifier/explore/outcome.hpp"

namespace warpproof::explore {

// Copies of a run share one machine, which keeps nothing between calls.
struct HostRun::Parts {
  struct Engine {
    Engine(const Program& program, const Deadline& deadline)
        : setting(program, deadline, {}, true), machine(setting, facts, facts) {
      machine.leaves_launches = true;
    }
    Setting setting;
    Facts facts;
    Machine machine;
  };

  void take_effects() {
    if (const auto& fault = engine->machine.effects.fault)
      failure = {fault->kind, fault->message, {{fault->site, "in host"}}, fault->help};
  }
  // The runtime's own kernel copies or fills: its parameters are a target, a source, a byte and a size.
  void copy_for(const explore::Launch& launch) {
    const auto parameter = [&](unsigned index) {
      return launch.parameters.load(8ULL * index, index == 2 ? 4 : 8).bits;
    };
    const uint64_t target = parameter(0), source = parameter(1), size = parameter(3);
    for (const uint64_t pointer : {target, source ? source : target}) {
      const explore::Object* object = address::space(pointer) == Space::Global ? state->memory->find(pointer) : nullptr;
      if (!object || object->freed || !address::fits(pointer, size, object->size)) return void(kernel_failed = true);
    }
    const Bytes copied = source ? state->memory->find(source)->bytes : Bytes();
    Bytes& bytes = state->memory.edit().edit(target).bytes;
    if (source) bytes.copy(address::offset(target), copied, address::offset(source), size);
    else bytes.fill(address::offset(target), size, {parameter(2) * 0x0101010101010101ULL});
  }

  const Program& program;
  std::shared_ptr<Engine> engine;
  Inputs inputs;
  std::optional<State> state{};
  std::optional<Finding> failure{};
  std::vector<bool> changed{};
  bool kernel_failed = false;
};

HostRun::HostRun(const Program& program, const Deadline& deadline, Inputs inputs)
    : parts_(new Parts{program, std::make_shared<Parts::Engine>(program, deadline), std::move(inputs)}) {}
HostRun::HostRun(const HostRun& other) : parts_(new Parts(*other.parts_)) {}
HostRun::~HostRun() = default;

std::optional<HostRun::Launch> HostRun::advance() {
  Parts& run = *parts_;
  Machine& machine = run.engine->machine;
  machine.host_inputs =
      run.inputs ? run.inputs : [](const Instruction&) -> uint64_t { throw Undecided("main() calls any()"); };
  while (!run.kernel_failed && (!run.state || run.state->is(host_thread, Status::Blocked))) {
    if (run.state) machine.resume_host(*run.state);
    else run.state = machine.start();
    run.take_effects();
    if (run.state->is(host_thread, Status::Spinning)) throw Undecided("main() loops for ever");
    if (!run.state->is(host_thread, Status::Blocked)) break;
    const explore::Launch& launch = run.state->around->launches.back();
    const Routine& kernel = run.program.routines[launch.shape.kernel];
    if (kernel.symbol.find("__warpproof_async_copy") != std::string::npos) {
      run.copy_for(launch);
      continue;
    }
    std::vector<uint8_t> parameters(parameter_bytes(kernel));
    for (size_t at = 0; at < parameters.size(); ++at) parameters[at] = launch.parameters.load(at, 1).bits;
    return Launch{launch.shape, parameters, launch.site};
  }
  return std::nullopt;
}

std::vector<HostRun::Object> HostRun::objects() const {
  const Memory& memory = *parts_->state.value().memory;
  std::vector<Object> all;
  for (const auto& object : memory.globals)
    all.push_back({global_name(parts_->program, memory, all.size()), object->size, object->side, object->freed});
  return all;
}

std::vector<uint8_t> HostRun::read(uint32_t object) const {
  const explore::Object& found = *parts_->state.value().memory->globals.at(object);
  std::vector<uint8_t> bytes(found.size);
  for (uint64_t at = 0; at < std::min(found.size, found.bytes.extent()); ++at) bytes[at] = found.bytes.load(at, 1).bits;
  return bytes;
}

bool HostRun::initialised(uint32_t object, uint64_t offset, uint64_t size) const {
  const Bytes& bytes = parts_->state.value().memory->globals.at(object)->bytes;
  for (uint64_t at = offset; at < offset + size; ++at)
    if (bytes.load(at, 1).poison) return false;
  return true;
}

void HostRun::write(uint32_t object, std::span<const uint8_t> bytes) {
  Bytes& held = parts_->state.value().memory.edit().edit(address::of(Space::Global, object)).bytes;
  parts_->changed.resize(std::max<size_t>(parts_->changed.size(), object + 1));
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (held.load(at, 1) == Word{bytes[at]}) continue;
    held.store(at, 1, {bytes[at]});
    parts_->changed[object] = true;
  }
}

void HostRun::kernel_failed() { parts_->kernel_failed = true; }

bool HostRun::broke_assumption() const { return parts_->state.value().is(host_thread, Status::Excluded); }

std::optional<Finding> HostRun::failure() const { return parts_->failure; }

Outcome HostRun::outcome() const {
  return parts_->kernel_failed ? kernel_failure_outcome()
                               : program_outcome(parts_->program, parts_->state.value(), parts_->changed);
}

}  // namespace warpproof::explore
