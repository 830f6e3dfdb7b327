#include "verifier/prove/kernel.hpp"

#include "verifier/prove/sampling.hpp"

namespace warpproof::prove {

bool is_supported(const cat::Model& model) {
  return model.structure == cat::load_model("ptx").structure || model.structure == cat::load_model("sc").structure;
}

Kernel::Kernel(const Task& task, Launches launches)
    : task_(task), launches_(launches), host_(task.program, task.deadline) {
  for (const Instruction& instruction : task.program.routines[0].code)
    if (instruction.code == Opcode::Any)
      throw Undecided(task.program.where(instruction.site) +
                      ": the prover needs main() to be the same in every execution; draw inputs in the kernel");
  auto launch = host_.advance();
  if (!launch || !launch->shape.refusal(task.program).empty()) throw Undecided("main() does not get to a valid launch");
  launch_ = std::move(*launch);
}

bool Kernel::launches_again() const { return explore::HostRun(host_).advance().has_value(); }

std::unique_ptr<System> Kernel::build() const {
  if (!is_supported(task_.model))
    throw Undecided("the prover's argument about weak memory holds for the models ptx and sc only");
  return build_system(task_.program, host_, launch_, launches_, task_.deadline);
}

System& Kernel::system() {
  if (!system_) system_ = build();
  return *system_;
}

System& Kernel::system_for_proofs() {
  if (!task_.options.allow_races) return system();
  if (!loosened_) racing_reads_ = loosen_racing_reads(*(loosened_ = build()));
  return *loosened_;
}

bool Kernel::can_sample(const LaunchShape& shape) {
  return !system().approximates && !(task_.options.lockstep && shape.block.count() > 1);
}

std::vector<Effort> Kernel::efforts() {
  const bool rounding = std::ranges::any_of(system().kernel().code, [](const Instruction& one) {
    return (one.code == Opcode::Compute && rounds(one.operation.op)) ||
           (one.code == Opcode::Atomic && one.access.is_float);
  });
  const Effort least{}, ieee{.roundings = smt::Roundings::Ieee}, wider{.disjunctions = true};
  return rounding ? std::vector{least, ieee, wider} : std::vector{least, wider};
}

void Kernel::require_an_execution(const LaunchShape& shape, const Deadline& deadline) {
  if (system().assumes && !(can_sample(shape) && Sampler(system(), deadline).finds_execution(shape)))
    throw Unproved("no execution was found that satisfies the assume() calls");
}

void Kernel::list_accepted_races(Result& result) const {
  for (const uint32_t site : racing_reads_)
    result.assume("the plain read at " + task_.program.where(site) +
                  " may race (--allow-races); it is made once, and may return anything");
}

}  // namespace warpproof::prove
