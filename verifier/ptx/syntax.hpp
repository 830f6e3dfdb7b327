// A PTX module as written. Statements keep their text, so the GPU runner can print them back.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "verifier/semantics/operation.hpp"

namespace warpproof::ptx {

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float } kind = Bits;
  uint8_t width = 0;  // of one lane; 1 for a predicate
  Format format = Format::Single;
  uint8_t lanes = 1;

  static std::optional<Type> named(std::string_view name);
  bool is_signed() const { return kind == Signed; }
  bool is_float() const { return kind == Float; }
  unsigned total_width() const { return unsigned(width) * lanes; }
};

struct Operand {
  enum Kind : uint8_t {
    Name,     // name + number
    Integer,  // number
    Single,   // number holds the encoding
    Double,
    Address,  // [name + number]; the name may be empty
    Vector,   // {parts}
    List,     // (parts)
    Pair,     // parts[0]|parts[1]
  } kind = Name;
  std::string_view name{};
  uint64_t number = 0;
  bool negated = false;
  std::vector<Operand> parts{};
  std::string_view text{};
};

struct Declaration {
  std::string_view space;  // reg, param, local, shared, global or const
  std::string_view name;
  Type type;
  uint64_t elements = 1;  // 0 for an array of unstated size
  uint32_t alignment = 0;
  uint32_t family = 0;  // n in `.reg .b32 %r<n>`
  bool external = false, managed = false;
  std::vector<Operand> initial;

  uint64_t size() const { return elements * (type.total_width() / 8); }
};

struct Location {
  uint32_t file = 0, line = 0, column = 0;
};

struct Statement {
  enum Kind : uint8_t { Instruction, Label, Declarations, Block, Position, Directive } kind = Instruction;
  std::string_view text;
  uint32_t line = 0, column = 0;
  std::string_view name;  // the opcode with its modifiers, or the label
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::vector<Declaration> declarations;
  std::vector<Statement> body;
  Location location, inlined_at;

  std::string_view opcode() const { return name.substr(0, name.find('.')); }
  std::vector<std::string_view> modifiers() const;
};

struct Function {
  std::string_view name;
  std::string_view header;  // the text before the body
  bool is_kernel = false, defined = false;
  std::vector<Declaration> results, parameters;
  std::map<std::string_view, std::array<uint32_t, 3>> extents;  // reqntid, maxntid, reqnctapercluster
  std::vector<Statement> body;
};

struct Module {
  std::shared_ptr<const std::string> text;  // what the views point into
  std::string_view version, target;
  bool debug = false;  // the compiler did not optimise it
                       // For each stack frame, where the debugging information says that variables start.
  std::multimap<std::string_view, uint32_t> frame_offsets;
  std::vector<Statement> variables;
  std::vector<Function> functions;
  std::map<std::string_view, size_t> function_index;
  std::map<uint32_t, std::string_view> files;

  const Function* function(std::string_view name) const;
};

// Calls `visit` on each statement, those in nested blocks included.
template <class Visit>
void for_each_statement(const std::vector<Statement>& body, Visit&& visit) {
  for (const Statement& statement : body) {
    visit(statement);
    for_each_statement(statement.body, visit);
  }
}

Module parse(std::string text, const std::string& file);

}  // namespace warpproof::ptx
