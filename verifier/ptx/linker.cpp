#include "verifier/ptx/linker.hpp"

#include <algorithm>
#include <bit>
#include <boost/core/demangle.hpp>
#include <set>

#include "verifier/ptx/lowering.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::ptx {

namespace {

// Code addresses from here on are functions; those below are routines.
constexpr uint32_t first_function = 1 << 16;

// The compiler writes a path as a C string, with its bytes past ASCII in octal.
std::string unescaped(std::string_view text) {
  constexpr std::string_view letters = "bfnrt", controls = "\b\f\n\r\t";
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
    } else if (const char next = text[++i]; next >= '0' && next <= '3' && i + 2 < text.size()) {
      plain += char((next - '0') * 64 + (text[i + 1] - '0') * 8 + (text[i + 2] - '0'));
      i += 2;
    } else {
      plain += letters.find(next) == std::string_view::npos ? next : controls[letters.find(next)];
    }
  }
  return plain;
}

// However the variables are packed, one starts at a multiple of whatever divides the sizes of all the others.
void raise_alignments(std::vector<Variable>& shared) {
  for (Variable& variable : shared) {
    uint64_t sizes = 16;
    for (const Variable& other : shared)
      if (&other != &variable && !other.dynamic) sizes |= other.size;
    variable.alignment = std::max(variable.alignment, sizes & -sizes);
  }
}

// The compiler numbers these per build, so equal names in two builds mean nothing.
bool is_anonymous(std::string_view name) {
  return name.starts_with('$') || name.starts_with("__unnamed") || name.starts_with("__const");
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  std::string name = boost::core::demangle(std::string(symbol).c_str());
  if (!name.ends_with(')')) return name.substr(name.rfind(':') + 1);
  if (name.starts_with("void ")) name.erase(0, 5);
  return name.substr(0, name.find('(', 1));
}

Linker::Linker(const Module& host, const Module& device, LinkOptions options)
    : host_(host), device_(device), options_(std::move(options)) {
  if (options_.device_file) program_.files.push_back(*options_.device_file);
  for (const Module* module : {&host, &device})
    for (const Statement& statement : module->variables)
      for (const Declaration& declared : statement.declarations) declarations_[{module, declared.name}] = &declared;
  // The main file comes first, whichever file the first instruction is from.
  if (!options_.device_file && host.files.contains(1)) site(host, {.kind = Statement::Position, .location = {1, 1, 1}});
}

Program Linker::link() && {
  routines_.push_back(host_.function("main"));
  for (size_t index = 0; index < routines_.size(); ++index) {
    const Function& function = *routines_[index];
    const Role role = index == 0 ? Role::Host : function.is_kernel ? Role::Kernel : Role::Predicate;
    program_.routines.push_back(lower(*this, index == 0 ? host_ : device_, function, role));
  }
  raise_alignments(program_.shared);
  return std::move(program_);
}

Side Linker::side_of(const Module& module, const Declaration& declared) const {
  if (declared.managed) return Side::Managed;
  if (declared.space == "const") return Side::Constant;
  if (declared.alignment == device_mark || is_user_ptx(module)) return Side::Device;
  return is_anonymous(declared.name) || declared.name.starts_with("_ZTV") ? Side::Literal : Side::Host;
}

uint64_t Linker::variable(const Module& module, const Declaration& declared) {
  const bool shared = declared.space == "shared", dynamic = shared && declared.external;
  const std::string symbol(declared.name);
  const bool own = &module != &host_ && (is_anonymous(symbol) || is_user_ptx(module));
  // Shared variables of one name in different scopes are different variables.
  const std::string key = dynamic  ? " dynamic"
                          : shared ? std::to_string(uintptr_t(&declared))
                          : own    ? " " + symbol
                                   : symbol;
  const auto [entry, fresh] = addresses_.try_emplace(key);
  if (!fresh) return named_here(entry->second);
  if (declared.external && !shared) throw Undecided(readable_name(symbol) + " is declared but defined in another file");

  std::vector<Variable>& variables = shared ? program_.shared : program_.globals;
  const uint32_t index = variables.size();
  if (shared && index == address::max_shared_variables) throw Undecided("more than the limit of 127 shared variables");
  if (declared.size() >= (shared ? address::shared_bias : address::bias)) throw Undecided(symbol + " is too large");
  variables.push_back({readable_name(symbol), declared.size(), side_of(module, declared), {}, dynamic, symbol});
  if (shared && !dynamic) variables.back().alignment = std::max(declared.alignment, declared.type.total_width() / 8);
  const uint64_t pointer = entry->second = address::of(shared ? Space::Shared : Space::Global, index);
  if (!shared) initialise(module, declared, index);
  return named_here(pointer);
}

// An unmarked variable that a kernel names is a function's static, or else must be a constant.
uint64_t Linker::named_here(uint64_t pointer) {
  if (program_.routines.empty() || address::space(pointer) != Space::Global) return pointer;
  Variable& variable = program_.globals[address::object(pointer)];
  if (variable.side == Side::Host) variable.side = variable.symbol.starts_with("_ZZ") ? Side::Managed : Side::Literal;
  return pointer;
}

void Linker::initialise(const Module& module, const Declaration& declared, uint32_t index) {
  std::vector<uint8_t> bytes;
  for (const Operand& element : declared.initial) {
    const Operand& source = element.parts.empty() ? element : element.parts[0];
    uint64_t bits = source.number;
    if (source.kind != Operand::Name) {
      bits = immediate(source, declared.type);
    } else if (const auto pointer = symbol(module, source.name)) {
      bits += *pointer;
    } else {
      throw Undecided("the initialiser of " + std::string(declared.name) + " names an unknown symbol");
    }
    if (!element.parts.empty() && element.number) bits = (bits & element.number) >> std::countr_zero(element.number);
    for (unsigned shift = 0; shift < std::min(64U, declared.type.total_width()); shift += 8)
      bytes.push_back(bits >> shift);
  }
  bytes.resize(std::min<uint64_t>(bytes.size(), declared.size()));
  program_.globals[index].initial = std::move(bytes);
}

uint32_t Linker::routine_index(const Function& function) {
  if (std::ranges::find(routines_, &function) == routines_.end()) routines_.push_back(&function);
  return std::ranges::find(routines_, &function) - routines_.begin();
}

uint32_t Linker::predicate_routine(const Function& function) { return routine_index(function); }

std::optional<uint64_t> Linker::symbol(const Module& module, std::string_view name) {
  if (const auto found = declarations_.find({&module, name}); found != declarations_.end())
    return variable(module, *found->second);
  const Function* function = module.function(name);
  if (!function) return std::nullopt;
  if (!function->is_kernel) {
    const uint64_t next = address::of(Space::Code, first_function + addresses_.size());
    return addresses_.try_emplace(std::string(name), next).first->second;
  }
  const Function* kernel = device_.function(name);
  if (!kernel || !kernel->defined) kernel = function;
  if (!kernel->defined) throw Undecided("the kernel " + readable_name(name) + " is defined in another file");
  return address::of(Space::Code, routine_index(*kernel));
}

uint64_t Linker::argument_vector() {
  const uint64_t pointer = address::of(Space::Global, program_.globals.size());
  std::vector<uint8_t> bytes(16);
  for (unsigned i = 0; i < 8; ++i) bytes[i] = (pointer + 16) >> (8 * i);
  bytes.push_back('a');
  program_.globals.push_back({"argv", 18, Side::Host, bytes});
  return pointer;
}

// Cooperative groups always ask for it, but only tiles of several warps use it.
uint64_t Linker::reserved_shared_memory() {
  static const Declaration reserved{
      .space = "shared", .name = "reserved", .type = {Type::Bits, 8}, .elements = 1024, .initial = {}};
  return options_.device_file || mentions("multi_warp_tile") ? variable(device_, reserved) : 0;
}

bool Linker::mentions(std::string_view part) const {
  return std::ranges::any_of(host_.functions, [&](const Function& function) {
    return function.defined && function.name.find(part) != std::string_view::npos;
  });
}

std::vector<std::pair<const Function*, uint64_t>> Linker::pointer_targets(const Module& module) {
  std::set<std::string_view> names;
  const auto note = [&](const Statement& statement) {
    if (statement.opcode() == "mov" && statement.operands.size() == 2) names.insert(statement.operands[1].name);
    for (const Declaration& declared : statement.declarations)
      for (const Operand& element : declared.initial)
        names.insert(element.parts.empty() ? element.name : element.parts[0].name);
  };
  for_each_statement(module.variables, note);
  for (const Function& function : module.functions) for_each_statement(function.body, note);
  std::vector<std::pair<const Function*, uint64_t>> targets;
  for (const std::string_view name : names)
    if (const Function* function = module.function(name); function && function->defined && !function->is_kernel)
      targets.emplace_back(function, symbol(module, name).value_or(0));
  return targets;
}

uint32_t Linker::intern(Site site) {
  const auto [entry, fresh] = sites_.try_emplace({site.file, site.line, site.column}, program_.sites.size());
  if (fresh) program_.sites.push_back(site);
  return entry->second;
}

std::optional<uint32_t> Linker::site(const Module& module, const Statement& statement) {
  if (is_user_ptx(module)) {
    if (statement.kind != Statement::Instruction) return std::nullopt;
    return intern({0, statement.line, statement.column, uint32_t(statement.text.size())});
  }
  if (statement.kind != Statement::Position) return std::nullopt;
  for (const Location& location : {statement.location, statement.inlined_at}) {
    const auto path = module.files.find(location.file);
    if (path == module.files.end() || location.line == 0) continue;
    auto file = files_.find(path->second);
    if (file == files_.end()) {
      file = files_.emplace(path->second, std::nullopt).first;
      if (auto source = options_.source(unescaped(path->second))) {
        file->second = program_.files.size();
        program_.files.push_back(std::move(*source));
      }
    }
    if (const auto index = file->second) return intern({*index, location.line, location.column});
  }
  return std::nullopt;
}

uint32_t Linker::message(const std::string& text) {
  auto& messages = program_.messages;
  if (std::ranges::find(messages, text) == messages.end()) messages.push_back(text);
  return std::ranges::find(messages, text) - messages.begin();
}

}  // namespace warpproof::ptx
