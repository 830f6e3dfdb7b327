// A cursor over text, shared by the PTX, litmus and cat parsers. It skips blanks and comments
// after every token and reports errors with file and line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpproof {

class Scanner {
 public:
  struct Syntax {
    std::string_view word_extras;  // characters in words besides letters, digits and '_'
    bool ml_comments = false;      // (* nested *)
    bool hash_comments = false;
  };

  // Counts recursion in a parser, so that deep nesting is an error and not a stack overflow.
  class Nesting {
   public:
    explicit Nesting(Scanner& scanner);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

  Scanner(std::string_view text, std::string file, Syntax syntax, unsigned first_line = 1);

  // In C code, "(*" starts a dereference.
  void allow_ml_comments(bool allowed) { syntax_.ml_comments = allowed; }

  bool at_end() const { return position_ == text_.size(); }
  char peek() const { return at_end() ? '\0' : text_[position_]; }
  bool at(std::string_view symbol) const { return rest().starts_with(symbol); }
  bool at_number() const;
  std::string_view peek_word() const;

  bool accept(std::string_view symbol);
  bool accept_word(std::string_view word);
  void expect(std::string_view symbol);
  void expect_word(std::string_view word);
  std::string_view word(std::string_view what);
  uint64_t integer();  // decimal or hexadecimal, with an optional minus sign
  std::string_view quoted();
  std::string_view take(size_t length);
  std::string_view take_until(std::string_view stops);

  std::string_view rest() const { return text_.substr(position_); }
  size_t position() const { return position_; }
  // The text from `start` to the end of the last token taken.
  std::string_view since(size_t start) const { return text_.substr(start, token_end_ - start); }
  unsigned line() const { return line_; }
  unsigned column() const;
  const std::string& file() const { return file_; }

  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  void advance(size_t length);
  void skip_blanks();
  void skip_ml_comment();

  std::string_view text_;
  std::string file_;
  Syntax syntax_;
  size_t position_ = 0;
  size_t token_end_ = 0;
  unsigned line_;
  unsigned depth_ = 0;
};

}  // namespace warpproof
