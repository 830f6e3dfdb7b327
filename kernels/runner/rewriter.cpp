#include "kernels/runner/rewriter.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>

#include "kernels/device/program.h"
#include "verifier/cuda/nvrtc.hpp"
#include "verifier/ptx/linker.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::runner {

namespace {

using device::Stop;
using device::Touch;
using device::Virtual;
using ptx::Function;
using ptx::Operand;
using ptx::Statement;

static_assert(address::of(Space::Global, 0) == (uint64_t(device::global_tag) << 56 | device::offset_bias));

constexpr unsigned turns_between_checks = 256;
constexpr std::string_view prologue =
    "  .reg .b64 %wp_image, %wp_junk, %wp_address, %wp_value, %wp_part, %wp_cue;\n"
    "  .reg .b32 %wp_special, %wp_turns;\n  .reg .pred %wp_invalid, %wp_early;\n"
    "  mov.b32 %wp_turns, 0;\n  mov.pred %wp_invalid, 0;\n";

const ptx::Module& support(unsigned architecture) {
  static std::mutex mutex;
  static std::map<unsigned, ptx::Module> modules;
  const std::lock_guard guard(mutex);
  if (const auto found = modules.find(architecture); found != modules.end()) return found->second;
  const std::string source = "#include \"kernels/device/program.cuh\"\n";
  return modules[architecture] =
             ptx::parse(cuda::compile_harness(source, architecture, cuda::Product::Ptx), "program.cuh");
}

std::optional<unsigned> virtual_register(std::string_view name) {
  constexpr std::pair<std::string_view, Virtual> vectors[] = {{"%ctaid.", Virtual::Block},
                                                              {"%nctaid.", Virtual::Grid},
                                                              {"%clusterid.", Virtual::Cluster},
                                                              {"%nclusterid.", Virtual::Clusters}};
  for (const auto& [prefix, first] : vectors)
    if (name.starts_with(prefix) && name.size() == prefix.size() + 1) return unsigned(first) + name.back() - 'x';
  if (name == "%envreg1" || name == "%envreg2") return unsigned(Virtual::Workspace) + name.back() - '1';
  return std::nullopt;
}

std::string_view state_space(const Statement& statement) {
  for (const std::string_view modifier : statement.modifiers())
    for (const std::string_view space : {"global", "const", "shared", "local", "param"})
      if (modifier.starts_with(space)) return space;
  return "";
}

unsigned access_bytes(const Statement& statement) {
  unsigned elements = 1, bits = 0;
  for (const std::string_view modifier : statement.modifiers()) {
    if (modifier == "v2" || modifier == "v4" || modifier == "v8") elements = modifier[1] - '0';
    if (const auto type = ptx::Type::named(modifier)) bits = type->total_width();
  }
  return elements * bits / 8;
}

const Operand& callee_of(const Statement& call) { return call.operands.at(call.operands.at(0).kind == Operand::List); }

// The functions of one module that others need, printed after their prototypes.
class Closure {
 public:
  explicit Closure(const ptx::Module& module) : module_(module) {}

  void need(const Function& function) {
    if (std::ranges::count(needed_, &function)) return;
    needed_.push_back(&function);
    ptx::for_each_statement(function.body, [&](const Statement& statement) {
      for (const Operand& operand : statement.operands)
        if (const Function* named = module_.function(operand.name); named && named->defined && !named->is_kernel)
          need(*named);
    });
  }

  template <class Body>
  std::string print(Body body) const {
    std::string text;
    for (const Function* function : needed_)
      if (!function->is_kernel) text += header(*function) + ";\n";
    for (const Function* function : needed_)
      text += fmt::format("\n{}\n{{\n{}}}\n", header(*function), body(*function));
    return text;
  }

 private:
  // Rewriting adds registers, which must not keep a block of 1,024 threads from launching.
  static std::string header(const Function& function) {
    const auto& stated = function.extents;
    if (!function.is_kernel) return std::string(function.header.substr(function.header.find(".func")));
    const bool bounded = stated.contains("maxntid") || stated.contains("reqntid") || stated.contains("maxnreg");
    return std::string(function.header) + (bounded ? "" : "\n.maxnreg 64");
  }

  const ptx::Module& module_;
  std::vector<const Function*> needed_;
};

// A module's opening, with those of the runner's own functions that it needs.
std::string print_support(const ptx::Module& support, const Closure& needed, std::string_view target) {
  std::string opening = fmt::format(".version {}\n.target {}\n.address_size 64\n\n", support.version, target);
  for (const Statement& statement : support.variables) opening += fmt::format("{}\n", statement.text);
  const auto body = [](const Function& function) {
    std::string text;
    for (const Statement& statement : function.body) text += fmt::format("  {}\n", statement.text);
    return text;
  };
  return opening + needed.print(body) + "\n";
}

class Rewriter {
 public:
  explicit Rewriter(const Rewriting& rewriting)
      : rewriting_(rewriting),
        module_(rewriting.module),
        support_(support(rewriting.architecture)),
        helpers_(support_) {}

  std::string rewrite(const Function& kernel) {
    std::string variables;
    for (const Statement& statement : module_.variables) {
      if (statement.declarations.at(0).space == "shared") variables += fmt::format("{}\n", statement.text);
      declare(statement);
    }
    Closure functions(module_);
    functions.need(kernel);
    const std::string rewritten = functions.print([&](const Function& function) { return body_of(function); });
    const bool specific = module_.target == fmt::format("sm_{}a", rewriting_.architecture);
    return print_support(support_, helpers_, specific ? module_.target : support_.target) + variables + rewritten;
  }

 private:
  void declare(const Statement& statement) {
    for (const ptx::Declaration& declared : statement.declarations) {
      if (declared.space != "reg") variables_.insert(declared.name);
      if (declared.space != "global" && declared.space != "const") continue;
      const auto linked = rewriting_.symbols.addresses.find(declared.name);
      addresses_[declared.name] = linked == rewriting_.symbols.addresses.end() ? 0 : linked->second;
      for (const Operand& element : declared.initial)
        has_function_table_ |=
            module_.function(element.parts.empty() ? element.name : element.parts[0].name) != nullptr;
    }
  }

  std::string body_of(const Function& function) {
    text_ = prologue;
    labels_.clear();
    for (const auto* list : {&function.parameters, &function.results})
      for (const ptx::Declaration& parameter : *list) variables_.insert(parameter.name);
    expand("%wp_image", "image");
    expand("%wp_junk", "junk");
    bool may_recurse = false;
    ptx::for_each_statement(function.body, [&](const Statement& statement) {
      const Function* callee = statement.opcode() == "call" ? module_.function(callee_of(statement).name) : nullptr;
      may_recurse |= statement.opcode() == "call" && (!callee || callee->defined);
    });
    if (may_recurse && !function.is_kernel) call("", "check_budget");
    block(function.body);
    return std::move(text_);
  }

  template <class... Arguments>
  void emit(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + "\n";
  }

  const Function& helper(std::string_view name) {
    const Function* function = support_.function(name);
    if (!function)
      throw Undecided(fmt::format("a kernel calls {}, which the GPU runner lacks", ptx::readable_name(name)));
    helpers_.need(*function);
    return *function;
  }

  // Helpers take and return 64-bit values.
  void call(std::string_view result, std::string_view name, const std::vector<std::string>& arguments = {}) {
    std::string passing;
    std::vector<std::string> names;
    for (const std::string& argument : arguments) {
      names.push_back(fmt::format("wp_{}", names.size()));
      passing += fmt::format(".param .b64 {0}; st.param.b64 [{0}], {1}; ", names.back(), argument);
    }
    const std::string target =
        fmt::format("{}, ({})", helper(fmt::format("__warpproof_{}", name)).name, fmt::join(names, ", "));
    if (result.empty()) emit("{{ {}call {}; }}", passing, target);
    else
      emit("{{ .param .b64 wp_result; {}call (wp_result), {}; ld.param.b64 {}, [wp_result]; }}", passing, target,
           result);
  }

  // The same without a call, at which the assembler might wait for earlier loads.
  void expand(std::string_view result, std::string_view name, const std::vector<std::string>& arguments = {}) {
    const Function& function = *support_.function(fmt::format("__warpproof_{}", name));
    const unsigned end = next_label_++;
    emit("{{");
    for (const Statement& statement : function.body) {
      const std::vector<Operand>& operands = statement.operands;
      if (statement.name.starts_with("ld.param")) {
        const auto parameter = std::ranges::find(function.parameters, operands[1].name, &ptx::Declaration::name);
        emit("shr.b64 %wp_part, {}, {};", arguments.at(parameter - function.parameters.begin()),
             8 * operands[1].number);
        emit("cvt.u{0}.u{0} {1}, %wp_part;", 8 * access_bytes(statement), operands[0].text);
      } else if (statement.name.starts_with("st.param")) {
        emit("mov.b64 {}, {};", result, operands[1].text);
      } else if (statement.name == "ret") {
        emit("bra $wp_{};", end);
      } else {
        emit("{}", statement.text);
      }
    }
    emit("}}\n  $wp_{}:", end);
  }

  template <class Body>
  void unless(std::string_view predicate, bool negated, Body body) {
    const unsigned label = next_label_++;
    emit("@{}{} bra $wp_{};", negated ? "!" : "", predicate, label);
    body();
    emit("$wp_{}:", label);
  }

  template <class Body>
  void guarded(const Statement& statement, Body body) {
    if (statement.guard) unless(statement.guard->name, !statement.guard->negated, body);
    else body();
  }

  void stop(Stop why) { call("", "stop", {std::to_string(unsigned(why))}); }
  void report_invalid_access() {
    unless("%wp_invalid", true, [&] { stop(Stop::InvalidAccess); });
  }

  void spend_budget() {
    emit("add.u32 %wp_turns, %wp_turns, 1;");
    emit("setp.lt.u32 %wp_early, %wp_turns, {};", turns_between_checks);
    unless("%wp_early", false, [&] {
      emit("mov.b32 %wp_turns, 0;");
      report_invalid_access();
      call("", "check_budget");
    });
  }

  void block(const std::vector<Statement>& body) {
    for (const Statement& statement : body) {
      declare(statement);
      if (statement.kind == Statement::Label) labels_.insert(statement.name);
      if (statement.kind == Statement::Position) {
        follow_source(statement);
      } else if (statement.kind == Statement::Block) {
        emit("{{");
        block(statement.body);
        emit("}}");
      } else if (statement.kind == Statement::Instruction) {
        instruction(statement);
      } else {
        emit("{}", statement.text);
      }
    }
  }

  // As in the verifier's traces, library code takes the line that called it.
  void follow_source(const Statement& position) {
    for (const ptx::Location& location : {position.inlined_at, position.location}) {
      const auto path = module_.files.find(location.file);
      if (path == module_.files.end() || location.line == 0) continue;
      const auto [known, fresh] = is_library_.try_emplace(location.file);
      if (fresh) known->second = cuda::is_library_file(path->second);
      if (!known->second) line_ = location.line;
    }
  }

  void instruction(const Statement& statement) {
    const std::string_view opcode = statement.opcode();
    if (opcode == "prefetch" || opcode == "prefetchu") return;
    if (opcode == "trap" || opcode == "brkpt") return guarded(statement, [&] { stop(Stop::Trap); });
    if (opcode == "ret" || opcode == "exit") report_invalid_access();
    if (opcode == "brx" || (opcode == "bra" && labels_.contains(statement.operands.at(0).name))) spend_budget();
    std::vector<std::string> operands;
    operands.reserve(statement.operands.size());
    for (const Operand& operand : statement.operands) operands.push_back(value(operand));
    if (opcode == "call")
      operands[&callee_of(statement) - statement.operands.data()] = callee(callee_of(statement).name);
    if (std::ranges::count(statement.operands, Operand::Address, &Operand::kind) && state_space(statement) != "param")
      return guarded(statement, [&] { access(statement, operands); });
    const std::string_view space = opcode == "cvta" ? state_space(statement) : "";
    print(statement, space == "global" || space == "const" ? "mov.u64" : statement.name, operands, true);
  }

  void print(const Statement& statement, std::string_view name, const std::vector<std::string>& operands,
             bool with_guard) {
    const auto& guard = statement.guard;
    emit("{}{} {};", guard && with_guard ? fmt::format("@{}{} ", guard->negated ? "!" : "", guard->name) : "", name,
         fmt::join(operands, ", "));
  }

  std::string callee(std::string_view name) {
    const Function* function = module_.function(name);
    if (!function && has_function_table_)
      throw Undecided("virtual functions and tables of function pointers cannot be run on the GPU");
    if (!function || function->defined) return std::string(name);
    return std::string(helper(name == "__assertfail" ? "__warpproof_assertfail"
                              : name == "vprintf"    ? "__warpproof_vprintf"
                                                     : name)
                           .name);
  }

  std::string value(const Operand& operand) {
    if (operand.kind != Operand::Name) return std::string(operand.text);
    if (const auto found = addresses_.find(operand.name); found != addresses_.end())
      return fmt::format("{:#x}", found->second + operand.number);
    const auto special = virtual_register(operand.name);
    if (!special) return std::string(operand.text);
    expand("%wp_value", "special", {std::to_string(*special)});
    emit("cvt.u32.u64 %wp_special, %wp_value;");
    return "%wp_special";
  }

  void translate(const Operand& address, std::string& text, std::string_view locate, uint64_t bytes, bool writes) {
    const auto variable = addresses_.find(address.name);
    if (variable != addresses_.end()) emit("mov.b64 %wp_address, {:#x};", variable->second + address.number);
    else if (variables_.contains(address.name)) return;
    else emit("add.s64 %wp_address, {}, {};", address.name.empty() ? "0" : address.name, int64_t(address.number));
    expand("%wp_address", locate, {"%wp_image", "%wp_address", std::to_string(bytes), writes ? "1" : "0"});
    emit("setp.eq.or.b64 %wp_invalid, %wp_address, %wp_junk, %wp_invalid;");
    text = "[%wp_address]";
  }

  void access(const Statement& statement, std::vector<std::string>& operands) {
    const std::string_view opcode = statement.opcode(), space = state_space(statement);
    const size_t index =
        std::ranges::find(statement.operands, Operand::Address, &Operand::kind) - statement.operands.begin();
    std::string name(statement.name);
    const bool loads = opcode == "ld" || opcode == "ldu";
    if (!loads && opcode != "st" && opcode != "atom" && opcode != "red") {
      // With a source size, cp.async may read fewer bytes or none.
      if (name.starts_with("cp.async.c"))
        translate(statement.operands.at(1), operands[1], "locate",
                  operands.size() == 3 ? statement.operands[2].number : 0, false);
      else if (opcode != "mbarrier" && (space != "shared" || name.find(".global") != std::string::npos))
        throw Undecided("the GPU runner cannot confine the instruction " + name + " to its instance");
      return print(statement, name, operands, false);
    }
    if (space != "shared" && space != "local")
      translate(statement.operands[index], operands[index], space.empty() ? "locate_generic" : "locate",
                access_bytes(statement), !loads);
    if (space == "const") name.replace(name.find(".const"), 6, ".global");
    const bool gated = rewriting_.gated && space != "local" && space != "const";
    const Touch touch = loads ? Touch::Read : opcode == "st" ? Touch::Write : Touch::Atomic;
    const uint32_t line = rewriting_.is_own_ptx ? statement.line : line_;
    if (gated) call("%wp_cue", "before", {std::to_string(line), std::to_string(unsigned(touch))});
    print(statement, name, operands, false);
    if (gated) call("", "after", {"%wp_cue"});
  }

  const Rewriting& rewriting_;
  const ptx::Module &module_, &support_;
  Closure helpers_;
  std::map<std::string_view, uint64_t> addresses_;  // of global and constant variables
  std::set<std::string_view> variables_;            // of any space
  std::set<std::string_view> labels_;               // so far in this function
  std::map<uint32_t, bool> is_library_;
  bool has_function_table_ = false;
  std::string text_;
  unsigned next_label_ = 0;
  uint32_t line_ = 0;
};

}  // namespace

Symbols::Symbols(const Program& written, const Program& optimised) {
  std::vector<uint32_t> numbers;
  for (const Variable& variable : optimised.globals) {
    const auto same = std::ranges::find_if(written.globals, [&](const Variable& other) {
      return other.symbol == variable.symbol && (variable.side != Side::Literal || other.initial == variable.initial);
    });
    if (same == written.globals.end()) extras.push_back(variable);
    numbers.push_back(same == written.globals.end() ? device::object_numbers - extras.size()
                                                    : same - written.globals.begin());
    // A name can occur in the host's build too, which is linked first.
    addresses[variable.symbol] = address::of(Space::Global, numbers.back());
  }
  for (Variable& extra : extras) {
    for (size_t at = 0; at + sizeof(uint64_t) <= extra.initial.size(); at += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, &extra.initial[at], sizeof word);
      if (address::space(word) != Space::Global || address::object(word) >= numbers.size()) continue;
      word = address::of(Space::Global, numbers[address::object(word)], address::offset(word));
      std::memcpy(&extra.initial[at], &word, sizeof word);
    }
  }
  std::ranges::reverse(extras);
}

std::string bookkeeping_module(unsigned architecture) {
  const ptx::Module& module = support(architecture);
  Closure kernels(module);
  for (const Function& function : module.functions)
    if (function.is_kernel) kernels.need(function);
  return print_support(module, kernels, module.target);
}

std::string rewrite_kernel(const Function& kernel, const Rewriting& rewriting) {
  return Rewriter(rewriting).rewrite(kernel);
}

}  // namespace warpproof::runner
