// The runtime's primitives, on symbolic memory.
#include "verifier/unfold/unfolder.hpp"

namespace warpproof::unfolder {

uint64_t ThreadUnfolder::fixed(const Path& path, Value operand) {
  const Value value = read(path, operand);
  if (!value.known())
    throw Undecided(context_.task.program.where(site_) +
                    ": the Z3 engine needs sizes, streams and launch shapes that are the same in every execution");
  return value.bits;
}

Value ThreadUnfolder::runtime_call(Path& path, const Instruction& instruction) {
  const auto call = instruction.kind<RuntimeCall>();
  const auto argument = [&](unsigned index) { return fixed(path, instruction.operands[index]); };
  const auto is_object = [&](uint64_t pointer) {
    return address::space(pointer) == Space::Global && address::object(pointer) < context_.objects.size();
  };
  const Program& program = context_.task.program;
  Value result = constant(0, 64);
  if (call == RuntimeCall::Format || (call == RuntimeCall::Print && !instruction.result.known()))
    return halt(path, truth(true), Stop::Doubt, {}, "the Z3 engine does not format text"), result;
  if (call == RuntimeCall::Print || call == RuntimeCall::BulkCopy || call == RuntimeCall::BulkFill) return result;
  if (phase_)
    return halt(path, truth(true), Stop::Doubt, {}, "the Z3 engine does not model malloc and free in kernels"), result;
  if (call != RuntimeCall::SideOf && call != RuntimeCall::ParameterLayout) ++effects_;
  switch (call) {
    case RuntimeCall::Allocate:
      if (argument(0) >= address::bias)
        throw Undecided(program.where(site_) + ": this allocation is over the limit of 2 GiB");
      context_.objects.push_back({allocation_name(program, site_), argument(0), Side(argument(1))});
      return constant(address::of(Space::Global, context_.objects.size() - 1), 64);
    case RuntimeCall::Release: {
      const uint64_t pointer = argument(0);
      if (pointer == 0) break;
      const bool valid = is_object(pointer) && address::object(pointer) >= program.globals.size() &&
                         address::offset(pointer) == 0 &&
                         frees(Side(argument(1)), context_.objects[address::object(pointer)].side);
      Value* freed = valid ? &context_.objects[address::object(pointer)].freed : nullptr;
      halt(path, freed ? *freed : truth(true), Stop::Fault, FindingKind::UseAfterFree,
           "this frees memory that it cannot free");
      if (freed) *freed = terms_.either(*freed, path.guard);
      break;
    }
    case RuntimeCall::SideOf:
      return constant(
          uint64_t(is_object(argument(0)) ? side_for_copies(context_.objects[address::object(argument(0))].side)
                                          : Side::Host),
          64);
    case RuntimeCall::ParameterLayout: return constant(parameter_layout(program, argument(0), argument(1)), 64);
    case RuntimeCall::OrderStream: path.streams.order_after(argument(0), argument(1), argument(2)); break;
    case RuntimeCall::Synchronize:
      for (const uint32_t launch : path.streams.awaited(argument(0))) {
        path.running.erase(launch);
        for (const uint32_t earlier : context_.launches[launch].after) path.running.erase(earlier);
      }
      if (path.running.empty()) path.streams = {};
      break;
    default: {
      const LaunchShape shape = LaunchShape::read(program, [&](unsigned index) {
        const Value word = load_private(path, argument(0) + 8ULL * index, 8);
        if (!word.known())
          throw Undecided(program.where(site_) +
                          ": the Z3 engine needs a launch shape that is the same in every execution");
        return word.bits;
      });
      if (const std::string why = shape.refusal(program); !why.empty())
        halt(path, truth(true), Stop::Fault, FindingKind::InvalidLaunch, "this launch fails: " + why);
      else unfold_launch(context_, path, shape, site_);
    }
  }
  return result;
}

}  // namespace warpproof::unfolder
