// The prover's work for `check`, at the launch as written.
#include "verifier/prove/kernel.hpp"
#include "verifier/prove/prove.hpp"
#include "verifier/prove/sampling.hpp"
#include "verifier/prove/variants.hpp"

namespace warpproof::prove {

namespace {

// Of the time that is left, so that the engines after this one keep most of it.
constexpr double share_of_time = 0.2;

std::string host_interference(const Task& task, const System& system) {
  return host_obstacle(without_host_claims(task.program), system, {}, task);
}

void settle_by_proof(const Task& task, Kernel& kernel, Result& result) {
  System& system = kernel.system_for_proofs();
  Proof proof(system, {}, task.deadline);
  proof.prove_everything(task.options);
  kernel.require_an_execution(system.launch.shape, task.deadline);
  if (!host_obstacle(task.program, system, {}, task).empty()) {
    std::map<uint32_t, FinalValue> finals;
    for (uint32_t cell = 0; cell < system.cells.size(); ++cell)
      if (const auto final = find_final_value(proof.argument, cell)) finals.emplace(cell, *final);
    if (!host_obstacle(task.program, system, finals, task).empty())
      throw Unproved("no invariant was found that gives main() what it expects");
  }
  proof.list_assumptions(result);
  kernel.list_accepted_races(result);
  result.complete = true;
  result.terminates = true;
}

void settle_in_time(const Task& task, Result& result) {
  Kernel kernel(task, Launches::AsWritten);
  const LaunchShape& shape = kernel.launch().shape;
  // No invariant rules out a fault in every thread's first step.
  for (const Transition& step : kernel.system().transitions)
    if (step.fault && step.from == entry && step.guard.is(1)) throw Unproved(step.fault->message);
  try {
    settle_by_proof(task, kernel, result);
  } catch (const Unproved&) {
    auto endless = kernel.can_sample(shape)
                       ? Sampler(kernel.system(), task.deadline, task.options.scheduler).find_fault(shape, true)
                       : std::nullopt;
    if (!endless || !host_interference(task, kernel.system()).empty()) throw;
    result.add(std::move(*endless));
    result.terminates = false;
  }
}

}  // namespace

void settle(const Task& task, Result& result) {
  const Deadline share = task.deadline.portion(share_of_time);
  try {
    settle_in_time({task.program, task.model, task.options, share}, result);
  } catch (const Undecided& doubt) {
    task.deadline.check();
    throw Undecided(std::string("no proof was found: ") + (share.passed() ? "it took too long" : doubt.what()));
  }
}

void check_invariants(const Task& task, Result& result) {
  if (!task.program.has(Opcode::Invariant)) return;
  Kernel kernel(task, Launches::AsWritten);
  System& system = kernel.system();
  const LaunchShape& shape = kernel.launch().shape;
  if (const std::string why = host_interference(task, system); !why.empty())
    throw Undecided("the invariants were not checked: " + why);
  Proof proof(system, {}, task.deadline);
  try {
    return proof.prove_stated_invariants();
  } catch (const Unproved&) {
    if (!kernel.can_sample(shape)) throw;
    auto finding = Sampler(system, task.deadline).find_fault(shape);
    // A breach is reported only where interleavings cover every execution.
    const std::optional<Section> breach = proof.breach();
    if (!finding && !breach) throw;
    try {
      if (!finding) finding = search_interleavings(system, shape, task.deadline);
    } catch (const Undecided& doubt) {
      if (breach) result.sections.push_back(*breach);
      throw Undecided(std::string("an invariant is not inductive, and the search for a counterexample stopped: ") +
                      doubt.what());
    }
    if (finding) result.add(std::move(*finding));
  }
}

}  // namespace warpproof::prove
