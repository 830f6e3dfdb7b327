// A .cat file as written.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpproof::cat {

struct Definition;

struct Expression {
  enum Kind : uint8_t {
    Name,
    Empty,
    Operator,  // `text` is one of | ; \ & * with two parts, or ~ ? + * ^-1 [ with one
    Call,      // parts[0] applied to the other parts
    Try,       // parts[0], or parts[1] if that names something undefined
    Let,       // parts[0] under `definitions`
  } kind = Empty;
  std::string text{};
  unsigned line = 0;
  std::vector<Expression> parts{};
  std::vector<Definition> definitions;
  bool recursive = false;
};

struct Definition {
  std::string name;
  std::vector<std::string> parameters;
  Expression body;
};

enum class Test : uint8_t { Acyclic, Irreflexive, Empty };

struct Statement {
  enum Kind : uint8_t { Let, Check, Include, Procedure, Call } kind = Let;
  unsigned line = 0;
  Expression expression{};  // a Let without a body, what is checked, or the call
  std::string name{};       // of the check, file or procedure
  Test test = Test::Empty;
  bool negated = false, flag = false;
  std::vector<std::string> parameters{};
  std::vector<Statement> body{};
};

std::vector<Statement> parse(std::string_view text, const std::string& file);

}  // namespace warpproof::cat
