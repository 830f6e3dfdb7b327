// Names, scopes and control flow of the function being lowered.
#include "verifier/ptx/lowering.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "verifier/ir/optimise.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::ptx {

namespace {

constexpr uint64_t max_region_bytes = 16 << 20;
// How the stand-ins in kernels/host say that no verdict can be given.
constexpr std::string_view refusal_prefix = ".pragma \"unknown: ";

bool in_family(std::string_view name, const Declaration& family) {
  if (!name.starts_with(family.name)) return false;
  uint32_t index = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + family.name.size(), end, index);
  return parsed.ec == std::errc() && parsed.ptr == end && index < family.family;
}

}  // namespace

Routine lower(Linker& linker, const Module& module, const Function& function, Role role) {
  Routine routine{.name = readable_name(function.name), .symbol = std::string(function.name)};
  for (const auto& [directive, extent] : function.extents) {
    const Dim3 size{extent[0], extent[1], extent[2]};
    if (directive == "reqnctapercluster") routine.cluster = size;
    if (directive == "reqntid") routine.block = size;
    if (directive == "maxclusterrank") routine.max_cluster_blocks = std::min(routine.max_cluster_blocks, size.x);
    if (directive == "blocksareclusters") throw Undecided(routine.name + ": .blocksareclusters is not supported");
    if (directive == "reqntid" || directive == "maxntid") routine.max_threads = std::min<uint64_t>(1024, size.count());
  }
  Lowering(linker, module, routine, role).lower_entry(function);
  optimise(routine, linker.program().globals);
  return routine;
}

Lowering::Lowering(Linker& linker, const Module& module, Routine& routine, Role role)
    : ir(routine), linker_(linker), module_(module), role_(role) {
  // Read once at the start, so that liveness tells when a thread's identity stops mattering.
  for (unsigned which = 0; which <= unsigned(Special::GridWorkspace); ++which)
    specials_.push_back(
        ir.emit(Opcode::Identify, which, {}, Special(which) == Special::GridWorkspace ? 64 : 32).result);
  if (linker.example()) time_ = ir.copy(constant(0, 64));
  if (role == Role::Kernel && module_has("cp.async")) {
    const auto counter = [&] { return ir.copy(constant(0, 64)); };
    copy_queue_ = {new_region(copy_queue_bytes), counter(), counter(), counter()};
  }
}

Value Lowering::in_constant_memory(Value pointer) {
  const Value object = ir.extract(pointer, address::object_shift, 32);
  Value any = truth(false);
  for (const Statement& statement : module_.variables)
    for (const Declaration& declared : statement.declarations)
      if (declared.space == "const" && !declared.external)
        any = ir.either(any, ir.equal(object, linker_.variable(module_, declared) >> address::object_shift));
  return any;
}

bool Lowering::module_has(std::string_view text) {
  const auto [entry, fresh] = module_has_.try_emplace(text);
  if (fresh) entry->second = module_.text->find(text) != std::string::npos;
  return entry->second;
}

void Lowering::lower_entry(const Function& function) {
  std::vector<Binding> results, arguments;
  uint32_t offset = 0;
  for (const Declaration& parameter : function.parameters) {
    const uint32_t size = parameter.size();
    if (role_ == Role::Host) {
      const uint64_t value = arguments.empty() ? 1 : linker_.argument_vector();
      arguments.push_back({new_region(size), size});
      ir.store(arguments.back().value, constant(value, size * 8), plain(size));
      continue;
    }
    offset = (offset + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    ir.routine().parameters.push_back({offset, size});
    arguments.push_back({constant(address::of(Space::Parameter, 0, offset), 64), size});
    offset += size;
  }
  if (!function.results.empty()) results.push_back({new_region(4), 4});
  inline_body(function, results, arguments);
  const Value status = results.empty() ? constant(0, 32) : ir.load(results[0].value, plain(4));
  ir.emit(Opcode::Exit, 0, {status});
  for (const uint32_t index : shared_variables_) ir.routine().static_shared += linker_.program().shared[index].size;
  ir.finish();
}

Value Lowering::new_region(uint64_t size) {
  if (size > max_region_bytes) throw Undecided(ir.routine().name + " has a stack frame over the limit of 16 MiB");
  auto& regions = ir.routine().regions;
  regions.push_back({uint32_t(size), top_region_});
  top_region_ = regions.size() - 1;
  return constant(address::of(role_ == Role::Host ? Space::HostStack : Space::Local, top_region_), 64);
}

Value Lowering::carry() {
  if (carry_.known()) carry_ = ir.fresh(1);
  return carry_;
}

void Lowering::declare(const Declaration& declared) {
  Frame& frame = frames_.back();
  Names& names = frame.scopes.back();
  if (declared.family) {
    names.families.push_back(&declared);
  } else if (declared.space == "reg") {
    if (declared.elements == 1 && declared.type.width <= 64)
      names.bindings[declared.name] = {ir.fresh(declared.type.total_width())};
  } else if (declared.space == "local") {
    names.bindings[declared.name] = {lay_out_local(declared), uint32_t(declared.size())};
  } else if (declared.space == "param") {
    names.bindings[declared.name] = {new_region(declared.size()), uint32_t(declared.size())};
  } else {
    names.bindings[declared.name] = {constant(linker_.variable(module_, declared), 64)};
  }
}

void Lowering::lower_block(const std::vector<Statement>& body) {
  Names& names = frames_.back().scopes.emplace_back();
  const uint32_t outer_region = top_region_;
  statements_ += body.size();
  for (const Statement& statement : body)
    if (statement.kind == Statement::Label) names.labels.try_emplace(statement.name, ir.label());
  for (const Statement& statement : body) {
    ir.site = linker_.site(module_, statement).value_or(ir.site);
    if (statement.kind == Statement::Instruction) lower_guarded(statement);
    if (statement.kind == Statement::Label) ir.place(names.labels.at(statement.name));
    if (statement.kind == Statement::Block) lower_block(statement.body);
    if (statement.kind == Statement::Directive) note_directive(statement.text);
    for (const Declaration& declared : statement.declarations) declare(declared);
  }
  top_region_ = outer_region;
  frames_.back().scopes.pop_back();
}

void Lowering::unsupported(const std::string& message) {
  ir.emit(Opcode::Fail, Failure::Unsupported, {constant(linker_.message(message), 32)});
}

void Lowering::note_directive(std::string_view text) {
  if (!text.starts_with(refusal_prefix)) return;
  text.remove_prefix(refusal_prefix.size());
  unsupported(std::string(text.substr(0, text.find('"'))));
}

void Lowering::forbid(Value condition, const std::string& message) {
  ir.when(condition, [&] { ir.emit(Opcode::Fail, Failure::Undefined, {constant(linker_.message(message), 32)}); });
}

void Lowering::lower_guarded(const Statement& statement) {
  const auto known = refusals_.find(&statement);
  if (known != refusals_.end() && !statement.guard) return unsupported(known->second);
  const Label skip = ir.label();
  size_t start = ir.routine().code.size();
  try {
    Decoded instruction(statement);
    const Value enabled = statement.guard ? read(*statement.guard, 1) : truth(true);
    if (instruction.opcode == "bra") return ir.jump(label(instruction[0]), enabled);
    if (enabled.is(1) && lower_frame_address(statement)) return ir.place(skip);
    ir.jump(skip, ir.invert(enabled));
    start = ir.routine().code.size();
    const auto families = {lower_memory,     lower_bits,    lower_float, lower_integer,   lower_comparison,
                           lower_conversion, lower_barrier, lower_warp,  lower_async_copy};
    if (!lower_control(instruction) &&
        std::ranges::none_of(families, [&](auto* family) { return family(*this, instruction); }))
      throw NotSupported{};
    instruction.check_all_taken();
  } catch (const NotSupported& problem) {
    ir.routine().code.resize(start);
    unsupported(refusals_[&statement] = "the instruction " + std::string(statement.name) + " is not supported" +
                                        (problem.reason.empty() ? "" : ": " + problem.reason));
  }
  ir.place(skip);
}

bool Lowering::lower_control(Decoded& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "ret" || opcode == "call") instruction.take("uni");
  if (opcode == "call" || opcode == "nanosleep") instruction.ignore_operands();
  if (opcode == "ret") ir.jump(frames_.back().end);
  else if (opcode == "call") lower_call(instruction);
  else if (opcode == "exit") ir.emit(Opcode::Exit, 0, {constant(0, 32)});
  else if (opcode == "trap" || opcode == "brkpt") ir.emit(Opcode::Fail, Failure::Trap);
  else return opcode == "nanosleep";
  return true;
}

Label Lowering::label(const Operand& operand) {
  for (const Names& names : frames_.back().scopes | std::views::reverse)
    if (const auto found = names.labels.find(operand.name); found != names.labels.end()) return found->second;
  throw NotSupported{"there is no label " + std::string(operand.text)};
}

std::optional<Lowering::Binding> Lowering::lookup(std::string_view name) {
  for (Names& names : frames_.back().scopes | std::views::reverse) {
    if (const auto found = names.bindings.find(name); found != names.bindings.end()) return found->second;
    for (const Declaration* family : names.families)
      if (family->type.width <= 64 && in_family(name, *family))
        return names.bindings[name] = {ir.fresh(family->type.total_width())};
  }
  if (const auto value = special_register(name)) return Binding{*value};
  if (const auto pointer = linker_.symbol(module_, name)) return Binding{constant(*pointer, 64)};
  return std::nullopt;
}

Lowering::Binding Lowering::binding(const Operand& operand) {
  const auto found = lookup(operand.name);
  if (!found) throw NotSupported{std::string(operand.text) + " is not a known register or variable"};
  const uint32_t object = address::object(found->value.bits);
  if (address::space(found->value.bits) == Space::Shared && object < linker_.program().shared.size())
    shared_variables_.insert(object);
  return *found;
}

Value Lowering::read(const Operand& operand, Type type) {
  const unsigned width = type.total_width();
  if (operand.kind == Operand::Vector && operand.parts.size() == 1) return read(operand.parts[0], type);
  if (operand.kind > Operand::Double) throw NotSupported{"unexpected operand " + std::string(operand.text)};
  if (operand.kind == Operand::Integer && operand.number != 0 && type.is_float())
    throw NotSupported{"an integer stands for a float"};
  if (operand.kind != Operand::Name) return constant(immediate(operand, type), width);
  const Value value = ir.add(ir.resize(binding(operand).value, width), operand.number);
  return operand.negated ? ir.invert(value) : value;
}

void Lowering::write(const Operand& operand, Value value, bool is_signed) {
  if (operand.kind == Operand::Vector && operand.parts.size() == 1) return write(operand.parts[0], value, is_signed);
  if (operand.name == "_") return;
  const Value target = binding(operand).value;
  if (target.known() || operand.kind != Operand::Name || std::ranges::count(specials_, target))
    throw NotSupported{std::string(operand.text) + " cannot be written"};
  ir.assign(target, ir.resize(value, target.width, is_signed));
}

Value Lowering::pointer(const Operand& address, bool shared) {
  if (address.kind != Operand::Address || !address.parts.empty()) throw NotSupported{"expected an address"};
  if (const auto variable = in_frame(address.name, address.number)) return *variable;
  const Value base = address.name.empty() ? constant(0, 64) : binding(address).value;
  if (!shared) return ir.add(ir.resize(base, 64), address.number);
  return ir.add(ir.resize(ir.add(ir.resize(base, 32), address.number), 64), address::tag(Space::Shared));
}

void Lowering::note_product(const Operand& operand, Value a, Value b) {
  if (!linker_.fuses() || role_ == Role::Host) return;
  unsigned definitions = 0;
  for_each_statement(frames_.back().function->body, [&](const Statement& statement) {
    definitions += !statement.operands.empty() && statement.operands[0].name == operand.name;
  });
  if (definitions == 1) frames_.back().products[operand.name] = {ir.copy(a), ir.copy(b)};
}

std::optional<std::pair<Value, Value>> Lowering::product(const Operand& operand) const {
  const auto found = frames_.back().products.find(operand.name);
  if (found == frames_.back().products.end()) return std::nullopt;
  return found->second;
}

}  // namespace warpproof::ptx
