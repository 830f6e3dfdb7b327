#include "verifier/prove/wording.hpp"

#include <fmt/format.h>

#include <deque>

#include "verifier/support/files.hpp"

namespace warpproof::prove {

namespace {

constexpr unsigned max_depth = 7;
enum Precedence : uint8_t { Choice, Either, Both, Comparison, Bitwise, Sum, Product, Primary };

// The variable that the statement at `site` assigns, or "".
std::string assigned_at(const Program& program, uint32_t site) {
  const Site& at = program.sites[site];
  std::string_view line = line_of(program.files[at.file].text, at.line);
  const size_t column = std::min<size_t>(at.column ? at.column - 1 : 0, line.size());
  line = line.substr(0, line.find_first_of(";{", column));
  line.remove_prefix(line.substr(0, column).find_last_of(";{}") + 1);
  for (size_t mark = line.find('='); mark != std::string_view::npos; mark = line.find('=', mark + 2)) {
    if (mark == 0 || line.substr(mark, 2) == "==" ||
        std::string_view("!<>").find(line[mark - 1]) != std::string_view::npos)
      continue;
    const size_t end = line.find_last_not_of(" +-*/|&^", mark - 1) + 1;
    size_t start = end;
    while (start > 0 && (std::isalnum(uint8_t(line[start - 1])) || line[start - 1] == '_')) --start;
    return std::string(line.substr(start, end - start));
  }
  return "";
}

std::string operation_name(const Instruction& access) {
  if (access.code != Opcode::Atomic) return access.code == Opcode::Load ? "load" : "store";
  constexpr std::string_view names[] = {"exchange",   "compare-and-swap", "atomic add", "atomic and", "atomic or",
                                        "atomic xor", "atomic min",       "atomic min", "atomic max", "atomic max"};
  return std::string(access.detail < std::size(names) ? names[access.detail] : "atomic update");
}

struct Infix {
  std::string_view symbol;
  Precedence precedence;
  std::string_view negated{};
};

std::optional<Infix> infix(Operation operation) {
  const bool logical = operation.width == 1;
  switch (operation.op) {
    case Op::Add:
    case Op::FloatAdd: return Infix{"+", Sum};
    case Op::Sub: return Infix{"-", Sum};
    case Op::Mul:
    case Op::FloatMul: return Infix{"*", Product};
    case Op::DivUnsigned:
    case Op::DivSigned:
    case Op::FloatDiv: return Infix{"/", Product};
    case Op::RemUnsigned:
    case Op::RemSigned: return Infix{"%", Product};
    case Op::And: return logical ? Infix{"&&", Both} : Infix{"&", Bitwise};
    case Op::Or: return logical ? Infix{"||", Either} : Infix{"|", Bitwise};
    case Op::Xor: return Infix{"^", Bitwise};
    case Op::ShiftLeft: return Infix{"<<", Bitwise};
    case Op::ShiftRightUnsigned:
    case Op::ShiftRightSigned: return Infix{">>", Bitwise};
    case Op::Equal:
    case Op::FloatEqual: return Infix{"==", Comparison, "!="};
    case Op::LessUnsigned:
    case Op::LessSigned: return Infix{"<", Comparison, ">="};
    case Op::FloatLess: return Infix{"<", Comparison};
    default: return std::nullopt;
  }
}

bool takes_floats(Op op) { return op >= Op::FloatEqual && op < Op::SignedToFloat; }

}  // namespace

std::string listed(const std::vector<std::string>& items, std::string_view last) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i)
    text += (i == 0 ? "" : i + 1 < items.size() ? ", " : fmt::format(" {} ", last)) + items[i];
  return text;
}

Wording::Wording(System& system) : system_(system), terms_(system.terms) {
  find_floats();
  constexpr std::string_view specials[] = {"threadIdx", "blockDim", "blockIdx", "gridDim"};
  for (const auto* fixed : {&system.indices, &system.sizes})
    for (const auto& [which, variable] : *fixed)
      call(variable, fmt::format("{}.{}", specials[unsigned(which) / 3], "xyz"[unsigned(which) % 3]));
  for (const Cell& cell : system.cells) call(cell.value, cell.name);
  for (const auto& [slot, variable] : system.variables) {
    const std::string name = slot_name(slot);
    call(variable, std::ranges::count(system.cells, name, &Cell::name) ? "new " + name : name);
  }
  // An input keeps its first value after the variable that it went to has changed.
  for (const bool inputs : {true, false})
    for (const Location& at : system.locations)
      for (const auto& [slot, variable] : system.variables) {
        const auto namesake = [&, own = variable](Value other) {
          return other != own && names_[other.id] == names_[own.id];
        };
        if ((slot.kind == Slot::Input) != inputs || !std::ranges::count(at.variables, variable)) continue;
        if (std::ranges::any_of(at.variables, namesake))
          names_[variable.id] = inputs ? "first " + names_[variable.id] : names_[variable.id] + "'";
      }
  for (const Transition& step : system.transitions)
    for (const Input& input : step.inputs)
      call(input.value, fmt::format("any@{}", system.program.sites[input.site].line));
  for (const auto& [kind, body, value] : system.aggregates)
    call(value, fmt::format("{}({})",
                            kind == Specification::Total   ? "total"
                            : kind == Specification::Count ? "count"
                                                           : "all",
                            show(kind == Specification::Count ? terms_.nonzero(body) : body)));
}

// Floats travel through integer registers, so a value is one if some use or source says so.
void Wording::find_floats() {
  for (const Cell& cell : system_.cells)
    if (cell.claim && cell.claim->on_floats()) floats_.insert(cell.value.id);
  for (uint32_t id = 1; id < terms_.size(); ++id)
    if (const Terms::Node& node = terms_[named(id, 1)]; takes_floats(node.operation.op)) {
      for (const Value operand : node.operands) floats_.insert(operand.id);
      if (node.operation.op >= Op::FloatAdd && node.operation.op <= Op::FloatToFloat) floats_.insert(id);
    }
  floats_.erase(0);
  for (size_t before = ~0ULL; std::exchange(before, floats_.size()) != floats_.size();)
    for (const Transition& step : system_.transitions) {
      for (const Input& input : step.inputs)
        if (input.is_float) floats_.insert(input.value.id);
      for (const auto& [variable, value] : step.updates)
        if (!value.known() && (is_float(variable) || is_float(value))) floats_.insert({variable.id, value.id});
    }
}

std::string Wording::slot_name(Slot slot) const {
  const Program& program = system_.program;
  const std::vector<Instruction>& code = system_.kernel().code;
  if (slot.kind == Slot::Named) return program.globals.at(address::object(slot.index)).name;
  if (slot.kind == Slot::Contribution) return "its contribution";
  if (slot.kind == Slot::Stack)
    return fmt::format("local{}_{}", address::object(slot.index), address::offset(slot.index));
  if (slot.kind == Slot::Input) {
    const std::string name = assigned_at(program, code[slot.index].site);
    return name.empty() ? "input" : name;
  }
  std::set<uint64_t> seen{slot.index};
  for (std::deque<uint64_t> sources{slot.index}; !sources.empty(); sources.pop_front())
    for (const Instruction& instruction : code) {
      if (instruction.result.id != sources.front()) continue;
      const Value source = instruction.operands[0];
      const bool copies =
          instruction.code == Opcode::Compute && instruction.operation.op == Op::Resize && !source.known();
      if (copies && seen.insert(source.id).second) sources.push_back(source.id);
      if (std::string name = assigned_at(program, instruction.site); !copies && !name.empty()) return name;
    }
  return fmt::format("r{}", slot.index);
}

void Wording::call(Value term, const std::string& text, const std::string& opposite) {
  if (term.known()) return;
  names_[term.id] = text;
  if (!opposite.empty()) names_[terms_.invert(term).id] = opposite;
}

std::string Wording::bits(Value term, uint64_t value) const {
  return show(constant(value, term.width), is_float(term));
}

std::string Wording::show(Value term, bool as_float) const { return phrase(term, as_float, 0).text; }

Wording::Text Wording::phrase(Value term, bool as_float, unsigned depth) const {
  if (term.width == 1 && term.known()) return {term.bits ? "true" : "false", Primary};
  if (term.known()) {
    const bool large = std::abs(to_signed(term.bits, term.width) / 2) > 1 << 20;
    return {as_float && term.width >= 32 ? show_float(term.bits, term.width / 8)
            : large                      ? fmt::format("{:#x}", term.bits)
                                         : std::to_string(to_signed(term.bits, term.width)),
            Primary};
  }
  if (const auto found = names_.find(term.id); found != names_.end())
    return {found->second, terms_[term].is_variable() ? Primary : Comparison};
  if (terms_[term].is_variable() || depth > max_depth) return {"...", Primary};
  return compound(term, as_float, depth + 1);
}

Wording::Text Wording::compound(Value term, bool as_float, unsigned depth) const {
  const bool negated = term.width == 1 && terms_.is(term, Op::Xor) && terms_[term].operands[1].is(1) &&
                       !terms_[terms_[term].operands[0]].is_variable();
  const Terms::Node node = terms_[negated ? terms_[term].operands[0] : term];
  const Op op = node.operation.op;
  const auto& [a, b, c] = node.operands;
  const bool floats = takes_floats(op) || (op == Op::Select && as_float);
  const auto part = [&](Value operand, int least) {
    const Text inner = phrase(operand, floats, depth);
    return inner.precedence < least ? "(" + inner.text + ")" : inner.text;
  };
  if (op == Op::FloatEqual && a == b) return {fmt::format("{}isnan({})", negated ? "" : "!", part(a, Choice)), Primary};
  const auto symbol = infix(node.operation);
  if (negated && !(symbol && !symbol->negated.empty())) return {"!" + part(terms_[term].operands[0], Primary), Primary};
  if (op == Op::Xor && b.is(low_bits(b.width))) return {(b.width == 1 ? "!" : "~") + part(a, Primary), Primary};
  if (symbol) {
    // A comparison of floats as integers must not read like one as floats.
    const bool as_bits = symbol->precedence == Comparison && !floats && (is_float(a) || is_float(b));
    const auto side = [&](Value operand, int least) {
      if (!as_bits || operand.known()) return part(operand, least);
      return fmt::format("{}({})", op == Op::LessSigned ? "int_bits" : "bits", part(operand, Choice));
    };
    const int least = symbol->precedence == Comparison || symbol->precedence == Bitwise ? Sum : symbol->precedence;
    return {fmt::format("{} {} {}", side(a, least), negated ? symbol->negated : symbol->symbol,
                        side(b, least + (symbol->precedence >= Sum))),
            symbol->precedence};
  }
  if (op == Op::Select) return {fmt::format("{} ? {} : {}", part(a, Either), part(b, Either), part(c, Either)), Choice};
  if (op <= Op::SignExtend && node.operation.width > a.width) return phrase(a, false, depth - 1);
  const std::string function = op == Op::Resize          ? fmt::format("low{}", node.operation.width)
                               : op >= Op::SignedToFloat ? "float"
                               : op >= Op::FloatToSigned ? "integer"
                                                         : "op";
  std::vector<std::string> operands;
  for (unsigned i = 0; i < arity(op); ++i) operands.push_back(part(node.operands[i], Choice));
  return {fmt::format("{}({})", function, listed(operands, ",")), Primary};
}

std::string Wording::location(uint32_t index) const {
  if (index <= finish) return index == entry ? "the start" : "the end";
  const auto line = [&](uint32_t of) { return system_.program.sites[system_.locations[of].site].line; };
  unsigned earlier = 0, alike = 0;
  for (uint32_t other = finish + 1; other < system_.locations.size(); ++other)
    if (line(other) == line(index)) ++alike, earlier += other < index;
  return fmt::format("line {}{}", line(index), alike > 1 ? std::string(1, char('a' + earlier % 26)) : "");
}

std::string Wording::step(uint32_t transition) const {
  const Transition& step = system_.transitions[transition];
  std::string text = location(step.from);
  if (step.access) {
    const bool swaps = step.access->code == Opcode::Atomic && step.access->kind<Update>() == Update::CompareAndSwap;
    text += fmt::format(" ({}{})", operation_name(*step.access), !swaps ? "" : step.writes ? " succeeds" : " fails");
  }
  return text + " to " + (step.fault ? "a fault" : location(step.to));
}

std::string Wording::steps(const std::set<uint32_t>& transitions) {
  std::vector<std::string> numbers;
  numbers.reserve(transitions.size());
  for (const uint32_t transition : transitions) numbers.push_back(std::to_string(transition + 1));
  return (numbers.size() == 1 ? "step " : "steps ") + listed(numbers);
}

std::string Wording::effect(uint32_t transition) const {
  const Transition& step = system_.transitions[transition];
  std::string text = step.guard.is(1) ? "" : "if " + show(step.guard);
  const auto add = [&](const std::string& change) { text += (text.empty() ? "" : "; ") + change; };
  for (const auto& [cell, value] : step.contributions)
    add(fmt::format("contributes {}", show(value, is_float(system_.cells[cell].value))));
  for (const auto& [variable, value] : step.updates)
    if (show(variable) != show(value)) add(show(variable) + " := " + show(value, is_float(variable)));
  return text;
}

}  // namespace warpproof::prove
