// The cat language, with herd7's precedences.
#include <algorithm>

#include "verifier/cat/syntax.hpp"
#include "verifier/support/scanner.hpp"

namespace warpproof::cat {

namespace {

constexpr std::string_view keywords[] = {"let",
                                         "rec",
                                         "and",
                                         "in",
                                         "as",
                                         "with",
                                         "try",
                                         "include",
                                         "flag",
                                         "acyclic",
                                         "irreflexive",
                                         "empty",
                                         "undefined_unless",
                                         "show",
                                         "unshow",
                                         "procedure",
                                         "call",
                                         "end",
                                         "if",
                                         "then",
                                         "else",
                                         "forall",
                                         "enum",
                                         "instructions",
                                         "from",
                                         "do",
                                         "assert",
                                         "catdep",
                                         "debug",
                                         "default"};
constexpr std::string_view refused_expressions[] = {"fun", "match", "if", "begin"};
constexpr std::string_view binary_operators = "|;\\&";

bool is_keyword(std::string_view word) { return std::ranges::count(keywords, word); }

class Parser {
 public:
  Parser(std::string_view text, const std::string& file) : in_(text, file, {"-.'", true, true}) {}

  std::vector<Statement> model() {
    const unsigned title_line = in_.line();
    const size_t start = in_.position();
    while (in_.line() == title_line && starts_name()) in_.word("");
    if (in_.peek() == '"') in_.quoted();
    std::vector<Statement> all = statements();
    if (!in_.at_end()) in_.fail_expecting("a statement");
    // A failed download or export must not pass for the model that allows everything.
    if (in_.position() == start) in_.fail("this file is empty; a model without axioms needs at least a title");
    return all;
  }

 private:
  bool starts_name() const { return !in_.peek_word().empty() && !is_keyword(in_.peek_word()); }
  [[noreturn]] void refuse(std::string_view construct) const {
    in_.fail("'" + std::string(construct) + "' is not supported");
  }

  std::string name() {
    if (!starts_name()) in_.fail_expecting("a name");
    return std::string(in_.word(""));
  }

  std::vector<Statement> statements() {
    const Scanner::Nesting nesting(in_);
    std::vector<Statement> all;
    while (!in_.at_end() && in_.peek_word() != "end" && in_.peek_word() != "else") statement(all);
    return all;
  }

  void statement(std::vector<Statement>& into) {
    Statement read{.line = in_.line()};
    if (in_.accept_word("show") || in_.accept_word("unshow")) {
      do expression();
      while (in_.accept(","));
      if (in_.accept_word("as")) name();
      return;
    }
    if (in_.accept_word("if")) return variant(into);
    if (in_.accept_word("catdep")) return;
    if (in_.accept_word("let")) {
      read.expression = definitions();
    } else if (in_.accept_word("include")) {
      read.kind = Statement::Include;
      read.name = in_.quoted();
    } else if (in_.accept_word("procedure")) {
      read.kind = Statement::Procedure;
      read.name = name();
      read.parameters = parameters();
      in_.expect("=");
      read.body = statements();
      in_.expect_word("end");
    } else if (in_.accept_word("call")) {
      read.kind = Statement::Call;
      read.expression = application();
      if (in_.accept_word("as")) read.name = name();
    } else {
      check(read);
    }
    into.push_back(std::move(read));
  }

  // No variant is ever set, so only the else part counts.
  void variant(std::vector<Statement>& into) {
    in_.accept_word("variant");
    in_.quoted();
    statements();
    if (in_.accept_word("else")) std::ranges::move(statements(), std::back_inserter(into));
    in_.expect_word("end");
  }

  void check(Statement& read) {
    read.kind = Statement::Check;
    const bool unless = in_.accept_word("undefined_unless");
    read.flag = unless || in_.accept_word("flag");
    read.negated = in_.accept("~") != unless;
    if (in_.accept_word("acyclic")) read.test = Test::Acyclic;
    else if (in_.accept_word("irreflexive")) read.test = Test::Irreflexive;
    else if (in_.accept_word("empty")) read.test = Test::Empty;
    else if (is_keyword(in_.peek_word())) refuse(in_.peek_word());
    else in_.fail_expecting("a statement");
    read.expression = expression();
    if (in_.accept_word("as")) read.name = name();
  }

  std::vector<std::string> parameters() {
    if (!in_.accept("(")) return starts_name() ? std::vector{name()} : std::vector<std::string>{};
    std::vector<std::string> names;
    do names.push_back(name());
    while (in_.accept(","));
    in_.expect(")");
    return names;
  }

  Expression definitions() {
    Expression let{.kind = Expression::Let, .line = in_.line(), .recursive = in_.accept_word("rec")};
    do {
      if (++definitions_ > max_definitions) in_.fail("more than the limit of 2,000 definitions in a file");
      Definition& definition = let.definitions.emplace_back();
      definition.name = name();
      definition.parameters = parameters();
      if (let.recursive && !definition.parameters.empty()) in_.fail("recursive functions are not supported");
      in_.expect("=");
      definition.body = expression();
    } while (in_.accept_word("and"));
    return let;
  }

  Expression node(Expression::Kind kind, std::string_view text, Expression first,
                  std::optional<Expression> second = {}) {
    Expression made{kind, std::string(text), first.line};
    made.parts.push_back(std::move(first));
    if (second) made.parts.push_back(std::move(*second));
    return made;
  }

  Expression expression() {
    const Scanner::Nesting nesting(in_);
    if (in_.accept_word("let")) {
      Expression let = definitions();
      in_.expect_word("in");
      let.parts.push_back(expression());
      return let;
    }
    if (!in_.accept_word("try")) return binary(0);
    Expression attempt = expression();
    in_.expect_word("with");
    return node(Expression::Try, "", std::move(attempt), expression());
  }

  // Each operator in a chain deepens the tree, so chains count as nesting too.
  Expression chain(Expression left, size_t level) {
    const Scanner::Nesting nesting(in_);
    const std::string_view symbol = binary_operators.substr(level, 1);
    if (in_.at("++")) refuse("++");
    if (!in_.accept(symbol)) return left;
    return chain(node(Expression::Operator, symbol, std::move(left), binary(level + 1)), level);
  }

  Expression binary(size_t level) {
    return level == binary_operators.size() ? postfix(prefix()) : chain(binary(level + 1), level);
  }

  bool starts_operand() const {
    if (in_.peek() != '~') return starts_name() || in_.peek() == '(' || in_.peek() == '[' || in_.peek() == '{';
    Scanner ahead = in_;
    ahead.take(1);
    return !is_keyword(ahead.peek_word());
  }

  Expression postfix(Expression operand) {
    const Scanner::Nesting nesting(in_);
    if (in_.at("++")) return operand;
    if (in_.accept("^-1")) return postfix(node(Expression::Operator, "^-1", std::move(operand)));
    const bool raised = in_.accept("^");
    if (!raised && in_.peek() != '*' && in_.peek() != '+' && in_.peek() != '?') return operand;
    const std::string_view symbol = in_.take(1);
    if (symbol == "*" && !raised && starts_operand())
      return postfix(node(Expression::Operator, symbol, std::move(operand), prefix()));
    if (symbol != "*" && symbol != "+" && symbol != "?") in_.fail("expected -1, + or * after ^");
    return postfix(node(Expression::Operator, symbol, std::move(operand)));
  }

  Expression prefix() {
    const Scanner::Nesting nesting(in_);
    return in_.accept("~") ? node(Expression::Operator, "~", prefix()) : application();
  }

  Expression application() {
    Expression head = primary();
    if (head.kind != Expression::Name || (in_.peek() != '(' && !starts_name())) return head;
    if (!in_.accept("(")) return node(Expression::Call, "", std::move(head), primary());
    Expression call = node(Expression::Call, "", std::move(head));
    if (in_.peek() != ')') do
        call.parts.push_back(expression());
      while (in_.accept(","));
    in_.expect(")");
    return call;
  }

  Expression primary() {
    const unsigned line = in_.line();
    if (std::ranges::count(refused_expressions, in_.peek_word())) refuse(in_.peek_word());
    if (in_.peek() == '(' || in_.peek() == '[') {
      const bool brackets = in_.take(1) == "[";
      Expression inner = expression();
      in_.expect(brackets ? "]" : ")");
      return brackets ? node(Expression::Operator, "[", std::move(inner)) : inner;
    }
    if (in_.accept("{")) {
      if (!in_.accept("}")) refuse("{...} with members");
      return {.text = "{", .line = line};
    }
    if (in_.accept_word("0")) return {.line = line};
    if (!starts_name()) in_.fail_expecting("a set or a relation");
    return {Expression::Name, name(), line};
  }

  static constexpr unsigned max_definitions = 2000;
  Scanner in_;
  unsigned definitions_ = 0;
};

}  // namespace

std::vector<Statement> parse(std::string_view text, const std::string& file) { return Parser(text, file).model(); }

}  // namespace warpproof::cat
