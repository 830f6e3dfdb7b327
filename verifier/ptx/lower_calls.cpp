// Calls: inlining, function pointers, and the functions that the IR knows itself.
#include <algorithm>
#include <utility>

#include "verifier/ptx/lowering.hpp"
#include "verifier/semantics/maths.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::ptx {

namespace {

// A recursive function is inlined until recursion has taken so much work.
constexpr long max_recursion = 24;
constexpr size_t max_work_for_recursion = 400'000, max_work = 4'000'000, max_call_depth = 150;

// Names of RuntimeCall's values, in order.
constexpr std::string_view runtime_calls[] = {"allocate",    "release", "side_of",          "bulk_copy",
                                              "bulk_fill",   "launch",  "parameter_layout", "order_stream",
                                              "synchronize", "format"};
constexpr std::string_view intrinsic_prefix = "__warpproof_";

}  // namespace

void Lowering::lower_call(Decoded& instruction) {
  const auto bindings = [&](size_t index) {
    std::vector<Binding> list;
    if (index < instruction.size() && instruction[index].kind == Operand::List)
      for (const Operand& part : instruction[index].parts) list.push_back(binding(part));
    if (std::ranges::any_of(list, [](const Binding& passed) { return !passed.value.known(); }))
      throw NotSupported{"arguments must be passed in .param variables"};
    return list;
  };
  const size_t target = instruction[0].kind == Operand::List;
  const std::vector<Binding> results = bindings(0), arguments = bindings(target + 1);
  const auto matches = [&](const Function& callee) {
    return callee.results.size() == results.size() &&
           std::ranges::equal(callee.parameters, arguments, {}, &Declaration::size, &Binding::size);
  };
  if (const Function* callee = module_.function(instruction[target].name)) {
    if (!matches(*callee)) throw NotSupported{"its arguments do not match " + readable_name(callee->name)};
    return call(*callee, results, arguments);
  }
  const Value called = read(instruction[target], 64);
  const Label done = ir.label();
  if (!pointer_targets_) pointer_targets_ = linker_.pointer_targets(module_);
  for (const auto& candidate : *pointer_targets_) {
    const bool active = std::ranges::count(frames_, candidate.first, &Frame::function) > 1;
    if (!matches(*candidate.first) || active) continue;
    ir.when(ir.equal(called, candidate.second), [&] {
      call(*candidate.first, results, arguments);
      ir.jump(done);
    });
  }
  unsupported("this call through a pointer is recursive or reaches no known function");
  ir.place(done);
}

void Lowering::call(const Function& callee, const std::vector<Binding>& results,
                    const std::vector<Binding>& arguments) {
  if (!callee.defined || find_maths(callee.name)) {
    std::vector<Value> values;
    for (const Binding& argument : arguments)
      if (argument.size == 4 || argument.size == 8) values.push_back(ir.load(argument.value, plain(argument.size)));
    if (const auto result = intrinsic(callee, values)) {
      if (results.empty() || results[0].size > 8 || result->width == 0) return;
      return ir.store(results[0].value, ir.resize(*result, results[0].size * 8), plain(results[0].size));
    }
  }
  const std::string_view name = callee.name;
  if (!callee.defined) return unsupported(readable_name(name) + " has no definition here; paste it into this file");
  const long depth = std::ranges::count(frames_, &callee, &Frame::function);
  const size_t recursive_work = recursive_work_ + (work() - recursion_start_.value_or(work()));
  if (frames_.size() > max_call_depth || depth > max_recursion ||
      (depth > 0 && recursive_work > max_work_for_recursion))
    return unsupported("the recursion of " + readable_name(name) + " is too deep to inline; write it as a loop");
  if (work() > max_work)
    throw Undecided("with its calls inlined, " + ir.routine().name +
                    " is over the limit of 4 million statements and operations");
  const bool starts_recursion = depth > 0 && !recursion_start_;
  if (starts_recursion) recursion_start_ = work();
  inline_body(callee, results, arguments);
  if (starts_recursion) recursive_work_ += work() - std::exchange(recursion_start_, std::nullopt).value();
}

void Lowering::inline_body(const Function& callee, const std::vector<Binding>& results,
                           const std::vector<Binding>& arguments) {
  const uint32_t call_site = ir.site;
  Frame& frame = frames_.emplace_back(Frame{&callee, ir.label()});
  auto& formals = frame.scopes.emplace_back().bindings;
  for (size_t i = 0; i < results.size(); ++i) formals[callee.results[i].name] = results[i];
  for (size_t i = 0; i < arguments.size(); ++i) formals[callee.parameters[i].name] = arguments[i];
  lower_block(callee.body);
  ir.place(frame.end);
  if (frames_.size() > 1) {
    for (const uint32_t region : frame.regions) ir.emit(Opcode::Forget, region);
    ir.site = call_site;
  }
  frames_.pop_back();
}

// The result has no width if the function returns nothing.
std::optional<Value> Lowering::intrinsic(const Function& callee, const std::vector<Value>& arguments) {
  std::string_view name = callee.name;
  std::array<Value, 4> operands{};
  std::copy_n(arguments.begin(), std::min(arguments.size(), operands.size()), operands.begin());
  const auto runtime = [&](RuntimeCall which) { return ir.emit(Opcode::Runtime, which, operands, 64).result; };

  if (const auto maths = find_maths(name); maths && arguments.size() == maths->arguments) {
    Instruction& instruction = ir.emit(Opcode::Maths, maths->function, operands, operands[0].width);
    instruction.operation.format = maths->format;
    return instruction.result;
  }
  if (name == "__assertfail") return ir.emit(Opcode::Fail, Failure::Assertion, {operands[0]}).result;
  if (name == "vprintf") return runtime(RuntimeCall::Print);
  if (name == "malloc" || name == "free") {
    operands[1] = constant(uint64_t(role_ == Role::Host ? Side::Host : Side::Device), 32);
    return runtime(name == "free" ? RuntimeCall::Release : RuntimeCall::Allocate);
  }
  if (!name.starts_with(intrinsic_prefix)) return std::nullopt;
  name.remove_prefix(intrinsic_prefix.size());
  if (const auto* found = std::ranges::find(runtime_calls, name); found != std::end(runtime_calls)) {
    if (role_ != Role::Host) unsupported("kernels that call the CUDA runtime or launch kernels are not supported");
    return runtime(RuntimeCall(found - runtime_calls));
  }
  if (name.starts_with("mentions_")) return truth(linker_.mentions(name.substr(name.find('_') + 1)));
  if (name.starts_with("property_") && arguments.size() == 4 &&
      std::ranges::count(arguments, operands[0].width, &Value::width) == 4)
    return property(operands[0], operands[1], {operands[2], operands[3]});
  if (name == "other_property") return ir.emit(Opcode::Any, Input::Unknowable, {}, 32).result;
  if (name == "exit") return ir.emit(Opcode::Exit, 0, operands).result;
  if (name == "copy_word" || name == "copy_byte" || name == "set_word" || name == "set_byte") {
    const Access access{.size = uint8_t(name.ends_with("word") ? 4 : 1), .copies = true};
    const Value value =
        name.starts_with("copy") ? ir.load(operands[1], access) : ir.resize(operands[1], access.size * 8);
    ir.store(operands[0], value, access);
    return Value{};
  }
  return annotation(name, operands);
}

}  // namespace warpproof::ptx
