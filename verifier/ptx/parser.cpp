// Reads PTX text into the syntax tree. Instructions are not interpreted here.
#include <algorithm>
#include <bit>
#include <charconv>

#include "verifier/ptx/syntax.hpp"
#include "verifier/support/scanner.hpp"

namespace warpproof::ptx {

namespace {

constexpr uint64_t max_elements = 1ULL << 31;

bool is_space(std::string_view word) {
  return word == ".reg" || word == ".param" || word == ".local" || word == ".shared" || word == ".global" ||
         word == ".const";
}

bool is_linkage(std::string_view word) {
  return word == ".visible" || word == ".extern" || word == ".weak" || word == ".common";
}

class Parser {
 public:
  Parser(Module& module, const std::string& file) : module_(module), in_(*module.text, file, {"%$."}) {}

  void parse_module() {
    while (!in_.at_end()) top_level();
    if (module_.version.empty()) in_.fail("this is not PTX: it has no .version directive");
  }

 private:
  void top_level() {
    if (in_.accept_word(".version")) {
      module_.version = in_.word("a version");
    } else if (in_.accept_word(".target")) {
      module_.target = in_.word("a target");
      while (in_.accept(",")) module_.debug |= in_.word("a target option") == "debug";
    } else if (in_.accept_word(".address_size")) {
      if (in_.integer() != 64) in_.fail("only .address_size 64 is supported");
    } else if (in_.accept_word(".file")) {
      const uint32_t index = in_.integer();
      module_.files[index] = escaped_string();
      while (in_.accept(",")) in_.integer();
    } else if (in_.accept_word(".section")) {
      note_frame_offsets(in_.take_until("}"));
      in_.expect("}");
    } else if (in_.accept_word(".pragma")) {
      skip_statement();
    } else {
      definition();
    }
  }

  // In DWARF, a local variable's place is the address of its frame, DW_OP_plus_uconst, and an offset in LEB128.
  void note_frame_offsets(std::string_view section) {
    constexpr std::string_view address = ".b64 __local_depot", next_byte = "\n.b8 ";
    constexpr unsigned plus_constant = 35;
    const auto byte = [&] {
      unsigned value = 0;
      const size_t separator = section.starts_with(',') ? 1 : section.starts_with(next_byte) ? next_byte.size() : 0;
      if (separator == 0) return value;
      section = {std::from_chars(section.begin() + separator, section.end(), value).ptr, section.end()};
      return value;
    };
    for (size_t at = 0; (at = section.find(address)) != std::string_view::npos;) {
      section.remove_prefix(at + address.find('_'));
      const std::string_view frame = section.substr(0, section.find('\n'));
      section.remove_prefix(frame.size());
      if (byte() != plus_constant) continue;
      uint32_t offset = 0;
      for (unsigned shift = 0, last = 0x80; last & 0x80 && shift < 32; shift += 7)
        offset |= ((last = byte()) & 0x7f) << shift;
      module_.frame_offsets.emplace(frame, offset);
    }
  }

  void definition() {
    const size_t start = in_.position();
    bool external = false;
    while (is_linkage(in_.peek_word())) external |= in_.word("") == ".extern";
    if (in_.peek_word() == ".entry" || in_.peek_word() == ".func") return function(start);
    if (!is_space(in_.peek_word())) in_.fail_expecting("a function, a variable or a directive");
    Statement& variable = module_.variables.emplace_back(statement());
    variable.text = in_.since(start);
    for (Declaration& declared : variable.declarations) declared.external = external;
  }

  void skip_statement() {
    in_.take_until(";");
    in_.expect(";");
  }

  // As written, so that it can be printed again.
  std::string_view escaped_string() {
    const std::string_view rest = in_.rest();
    if (!rest.starts_with('"')) in_.fail_expecting("a quoted string");
    size_t end = 1;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
    if (end >= rest.size()) in_.fail("this string is never closed");
    return in_.take(end + 1).substr(1, end - 1);
  }

  std::vector<Declaration> parameter_list() {
    std::vector<Declaration> list;
    if (!in_.accept("(") || in_.accept(")")) return list;
    do list.push_back(declarator(declaration_head()));
    while (in_.accept(","));
    in_.expect(")");
    return list;
  }

  void function(size_t start) {
    Function read;
    read.is_kernel = in_.word("") == ".entry";
    read.results = parameter_list();
    read.name = in_.word("a function name");
    read.parameters = parameter_list();
    while (in_.peek() == '.') {
      auto& extent = read.extents[in_.word("").substr(1)] = {1, 1, 1};
      for (unsigned axis = 0; axis < 3 && in_.at_number(); ++axis) {
        extent[axis] = in_.integer();
        in_.accept(",");
      }
    }
    read.header = in_.since(start);
    read.defined = !in_.accept(";");
    if (read.defined) read.body = block();
    const auto [entry, fresh] = module_.function_index.try_emplace(read.name, module_.functions.size());
    if (fresh) module_.functions.push_back(std::move(read));
    else if (read.defined) module_.functions[entry->second] = std::move(read);
  }

  std::vector<Statement> block() {
    const Scanner::Nesting nesting(in_);
    std::vector<Statement> body;
    in_.expect("{");
    while (!in_.accept("}")) body.push_back(statement());
    return body;
  }

  Location location() { return {uint32_t(in_.integer()), uint32_t(in_.integer()), uint32_t(in_.integer())}; }

  Statement statement() {
    Statement read;
    const size_t start = in_.position();
    read.line = in_.line();
    read.column = in_.column();
    if (in_.peek() == '{') {
      read.kind = Statement::Block;
      read.body = block();
    } else if (in_.accept_word(".loc")) {
      read.kind = Statement::Position;
      read.location = location();
      while (in_.accept(",")) {
        if (in_.word("a .loc attribute") == "inlined_at") read.inlined_at = location();
        else operand();
      }
    } else if (is_space(in_.peek_word())) {
      read.kind = Statement::Declarations;
      const Declaration head = declaration_head();
      do read.declarations.push_back(declarator(head));
      while (in_.accept(","));
      in_.expect(";");
    } else if (in_.peek() == '.' || in_.peek() == ';') {
      read.kind = Statement::Directive;
      skip_statement();
    } else {
      label_or_instruction(read);
    }
    read.text = in_.since(start);
    return read;
  }

  void label_or_instruction(Statement& read) {
    if (in_.accept("@")) read.guard = Operand{.negated = in_.accept("!")}, read.guard->name = in_.word("a predicate");
    const size_t start = in_.position();
    in_.word("an instruction");
    while (in_.accept("::")) in_.word("a qualifier");
    read.name = in_.since(start);
    if (!read.guard && in_.accept(":")) {
      read.kind = Statement::Label;
      return;
    }
    if (in_.peek() != ';') read.operands = operands();
    in_.expect(";");
  }

  Declaration declaration_head() {
    Declaration head;
    if (!is_space(in_.peek_word())) in_.fail_expecting("a state space");
    head.space = in_.word("").substr(1);
    bool pointer = false;
    while (in_.peek() == '.') {
      const std::string_view word = in_.word("").substr(1);
      if (word.ends_with("align")) {
        const uint32_t alignment = in_.integer();
        if (!pointer && word == "align") head.alignment = alignment;
      } else if (word == "attribute") {
        head.managed = in_.take_until(")").find("managed") != std::string_view::npos;
        in_.expect(")");
      } else if (word == "v2" || word == "v4") {
        head.elements = word[1] - '0';
      } else if (const auto type = Type::named(word)) {
        head.type = *type;
      } else if (pointer |= word.starts_with("ptr"); !pointer) {
        in_.fail("the type or attribute ." + std::string(word) + " is not supported");
      }
    }
    if (head.type.width == 0) in_.fail("this declaration has no type");
    if (head.alignment == 0) head.alignment = std::max<uint32_t>(1, head.size());
    return head;
  }

  Declaration declarator(Declaration declared) {
    declared.name = in_.word("a name");
    if (in_.accept("<")) {
      declared.family = in_.integer();
      in_.expect(">");
    }
    bool sized = true;
    for (; in_.accept("["); in_.expect("]")) {
      const uint64_t count = in_.at_number() ? in_.integer() : 0;
      sized &= count > 0;
      if (count > max_elements || (declared.elements *= std::max<uint64_t>(count, 1)) > max_elements)
        in_.fail("this array is larger than the limit of 2^31 elements");
    }
    Operand initial = in_.accept("=") ? operand() : Operand{Operand::Vector};
    const uint64_t rows = initial.parts.size();
    const bool nested = std::ranges::count(initial.parts, Operand::Vector, &Operand::kind) > 0;
    flatten(std::move(initial), declared.initial);
    if (!sized) declared.elements = nested ? rows * declared.elements : declared.initial.size();
    if (nested && declared.initial.size() != declared.elements)
      in_.fail("a nested initialiser must list every element");
    return declared;
  }

  static void flatten(Operand value, std::vector<Operand>& into) {
    if (value.kind != Operand::Vector) return into.push_back(std::move(value));
    for (Operand& part : value.parts) flatten(std::move(part), into);
  }

  std::vector<Operand> operands() {
    std::vector<Operand> list;
    do list.push_back(operand());
    while (in_.accept(","));
    return list;
  }

  Operand number() {
    const bool negative = in_.accept("-");
    std::string_view digits = in_.word("a number");
    const char marker = digits.size() > 2 && digits[0] == '0' ? char(digits[1] | 0x20) : '\0';
    const bool encoded = marker == 'f' || marker == 'd';
    Operand read{marker == 'f' ? Operand::Single : marker == 'd' ? Operand::Double : Operand::Integer};
    if (digits.ends_with('U')) digits.remove_suffix(1);
    std::from_chars_result parsed{};
    const char* end = digits.data() + digits.size();
    if (digits.find('.') != std::string_view::npos) {
      double real = 0;
      parsed = std::from_chars(digits.data(), end, real);
      read = {Operand::Double, {}, std::bit_cast<uint64_t>(real)};
    } else {
      const int base = encoded || marker == 'x' ? 16 : marker == 'b' ? 2 : digits.starts_with('0') ? 8 : 10;
      parsed = std::from_chars(digits.data() + (base == 16 || base == 2 ? 2 : 0), end, read.number, base);
    }
    if (parsed.ec != std::errc() || parsed.ptr != end) in_.fail("bad number " + std::string(digits));
    if (negative && read.kind == Operand::Integer) read.number = -read.number;
    else if (negative) read.number ^= 1ULL << (read.kind == Operand::Single ? 31 : 63);
    return read;
  }

  Operand name_or_number() {
    Operand read;
    if (in_.at_number()) {
      read = number();
      // In an initialiser, 0xFF00(name) selects bytes of an address.
      if (in_.accept("(")) read.parts = operands(), in_.expect(")");
      return read;
    }
    read.negated = in_.accept("!");
    read.name = in_.word("an operand");
    if (read.name == "generic" && in_.accept("(")) read.name = in_.word("a name"), in_.expect(")");
    while (in_.accept("+") || in_.peek() == '-') read.number += number().number;
    return read;
  }

  Operand operand() {
    const Scanner::Nesting nesting(in_);
    const size_t start = in_.position();
    Operand read;
    if (in_.accept("[")) {
      read = name_or_number();
      read.kind = Operand::Address;
      if (in_.accept(",")) read.parts = operands();
      in_.expect("]");
    } else if (in_.peek() == '{' || in_.peek() == '(') {
      read.kind = in_.take(1) == "{" ? Operand::Vector : Operand::List;
      const std::string_view close = read.kind == Operand::Vector ? "}" : ")";
      if (!in_.at(close)) read.parts = operands();
      in_.expect(close);
    } else {
      read = name_or_number();
      if (in_.accept("|")) read = {.kind = Operand::Pair, .parts = {read, name_or_number()}};
    }
    read.text = in_.since(start);
    return read;
  }

  Module& module_;
  Scanner in_;
};

}  // namespace

Module parse(std::string text, const std::string& file) {
  Module module;
  module.text = std::make_shared<const std::string>(std::move(text));
  Parser(module, file).parse_module();
  return module;
}

}  // namespace warpproof::ptx
