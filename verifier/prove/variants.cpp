#include "verifier/prove/variants.hpp"

#include "verifier/check/bounded.hpp"
#include "verifier/ir/builder.hpp"
#include "verifier/ir/optimise.hpp"
#include "verifier/smt/engine.hpp"

namespace warpproof::prove {

namespace {

bool specifies(const Instruction& instruction) {
  return instruction.code == Opcode::Hold || instruction.code == Opcode::Invariant;
}

Routine summary_of(const System& system, const std::map<uint32_t, FinalValue>& finals) {
  Routine routine{.name = system.kernel().name, .parameters = system.kernel().parameters};
  Builder ir(routine);
  ir.site = system.launch.site;
  for (const auto& [address, size] : system.constants) ir.load(constant(address, 64), plain(size));
  for (uint32_t index = 0; index < system.cells.size(); ++index) {
    const Cell& cell = system.cells[index];
    const auto known = finals.find(index);
    Value left = known == finals.end() ? Value{} : known->second.value;
    // Floats that agree have the same bits, unless they are zeros or NaNs.
    const bool ambiguous = left.width && known->second.fold.on_floats() &&
                           (ir.magnitude(left).is(0) || ir.is_nan(left, known->second.fold.format).is(1));
    if (left.width == 0 || ambiguous) left = ir.emit(Opcode::Any, 0, {}, cell.value.width).result;
    if (ambiguous) ir.emit(Opcode::Assume, 0, {known->second.fold.agree(ir, left, known->second.value)});
    ir.store(constant(cell.address, 64), left, plain(cell.value.width / 8));
  }
  ir.emit(Opcode::Exit, 0, {constant(0, 32)});
  ir.finish();
  return routine;
}

}  // namespace

bool states_invariants(const Program& program) { return program.find(specifies); }

Program without_invariants(Program program) {
  for (Routine& routine : program.routines) {
    if (std::ranges::none_of(routine.code, specifies)) continue;
    for (Instruction& instruction : routine.code) {
      if (!specifies(instruction)) continue;
      if (instruction.code == Opcode::Hold) {
        instruction = {Opcode::Jump, {}, {}, 0, instruction.site, {}, {truth(false)}};
      } else if (instruction.kind<Specification>() == Specification::Enter) {
        instruction = {Opcode::Compute,    {Op::Resize, 1, 1}, {}, 0, instruction.site,
                       instruction.result, {truth(false)}};
      } else {
        instruction = {Opcode::Fail,
                       {},
                       {},
                       uint32_t(Failure::Unsupported),
                       instruction.site,
                       {},
                       {constant(program.messages.size(), 32)}};
      }
    }
    program.messages.emplace_back("a Held, total, count, all or some can be read only within an invariant");
    optimise(routine);
  }
  return program;
}

Program with_launch_size(Program program, Dim3 grid, Dim3 block) {
  Routine& host = program.routines[0];
  const std::vector<Instruction> code = std::exchange(host.code, {});
  std::vector<uint32_t> moved_to;
  Builder ir(host);
  for (const Instruction& instruction : code) {
    moved_to.push_back(host.code.size());
    ir.site = instruction.site;
    // Words 1 to 6 of the request; see LaunchShape::read.
    if (instruction.code == Opcode::Runtime && instruction.kind<RuntimeCall>() == RuntimeCall::Launch)
      for (unsigned word = 0; word < 6; ++word)
        ir.store(ir.add(instruction.operands[0], 8ULL * (word + 1)), constant((word < 3 ? grid : block)[word % 3], 64),
                 plain(8));
    host.code.push_back(instruction);
  }
  for (Instruction& instruction : host.code)
    if (instruction.code == Opcode::Jump) instruction.detail = moved_to[instruction.detail];
  return program;
}

Program without_host_claims(Program program) {
  for (Instruction& instruction : program.routines[0].code)
    if (instruction.code == Opcode::Exit ||
        (instruction.code == Opcode::Fail && instruction.kind<Failure>() != Failure::Unsupported))
      instruction = {Opcode::Exit, {}, {}, 0, instruction.site, {}, {constant(0, 32)}};
  return program;
}

std::string host_obstacle(Program program, const System& system, const std::map<uint32_t, FinalValue>& finals,
                          const Task& task) {
  program.routines[system.launch.shape.kernel] = summary_of(system, finals);
  const auto summarised = std::make_shared<const Program>(with_launch_size(std::move(program), {}, {}));
  CheckOptions options;
  const Task host_task{*summarised, task.model, options, task.deadline};
  Result result{.program = summarised};
  try {
    check_bounded(
        host_task,
        [&](Unfolding& unfolding) {
          if (unfolding.threads.size() > 2)
            throw Undecided("main() launches more than once, and a proof is about one launch");
          return smt::make_engine(host_task, unfolding, false);
        },
        result);
  } catch (const Undecided& doubt) {
    return doubt.what();
  }
  if (result.findings.empty()) return result.complete && result.terminates == true ? "" : "main() was not shown to end";
  const Finding& finding = result.findings[0];
  return summarised->where(finding.places.empty() ? system.launch.site : finding.places[0].site) +
         ": main() depends on the result of this launch (for some result, " + finding.message +
         "); a proof needs a general claim in the kernel, such as contributes";
}

}  // namespace warpproof::prove
