#include "verifier/support/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>

#include "verifier/support/errors.hpp"

namespace warpproof {

namespace {

constexpr unsigned max_nesting = 200;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

}  // namespace

Scanner::Nesting::Nesting(Scanner& scanner) : scanner_(scanner) {
  if (scanner.depth_ == max_nesting) scanner.fail("nested deeper than the limit of 200 levels");
  ++scanner.depth_;
}

Scanner::Scanner(std::string_view text, std::string file, Syntax syntax, unsigned first_line)
    : text_(text), file_(std::move(file)), syntax_(syntax), line_(first_line) {
  skip_blanks();
}

void Scanner::advance(size_t length) {
  const std::string_view passed = text_.substr(position_, length);
  line_ += std::ranges::count(passed, '\n');
  position_ += passed.size();
}

void Scanner::skip_ml_comment() {
  const unsigned opened = line_;
  unsigned open = 0;
  do {
    if (at_end()) throw InputError(file_, opened, "this comment is never closed");
    const bool opens = at("(*"), closes = at("*)");
    open += unsigned(opens) - unsigned(closes);
    advance(opens || closes ? 2 : 1);
  } while (open > 0);
}

void Scanner::skip_blanks() {
  while (!at_end()) {
    const char c = text_[position_];
    if (c == ' ' || c == '\t' || c == '\n' || c == '\f') {
      line_ += c == '\n';
      ++position_;
    } else if ((c == '/' && at("//")) || (c == '#' && syntax_.hash_comments)) {
      advance(rest().find('\n'));
    } else if (c == '/' && at("/*")) {
      const size_t end = rest().find("*/", 2);
      if (end == std::string_view::npos) fail("this comment is never closed");
      advance(end + 2);
    } else if (c == '(' && syntax_.ml_comments && at("(*")) {
      skip_ml_comment();
    } else {
      return;
    }
  }
}

std::string_view Scanner::take(size_t length) {
  const std::string_view token = text_.substr(position_, length);
  advance(length);
  token_end_ = position_;
  skip_blanks();
  return token;
}

std::string_view Scanner::take_until(std::string_view stops) { return take(rest().find_first_of(stops)); }

bool Scanner::at_number() const {
  return is_digit(peek()) || (peek() == '-' && rest().size() > 1 && is_digit(rest()[1]));
}

std::string_view Scanner::peek_word() const {
  size_t end = position_;
  while (end < text_.size() && (is_letter(text_[end]) || is_digit(text_[end]) ||
                                syntax_.word_extras.find(text_[end]) != std::string_view::npos))
    ++end;
  return text_.substr(position_, end - position_);
}

bool Scanner::accept(std::string_view symbol) {
  if (!at(symbol)) return false;
  take(symbol.size());
  return true;
}

bool Scanner::accept_word(std::string_view word) { return at(word) && peek_word() == word && accept(word); }

void Scanner::expect(std::string_view symbol) {
  if (!accept(symbol)) fail_expecting("'" + std::string(symbol) + "'");
}

void Scanner::expect_word(std::string_view word) {
  if (!accept_word(word)) fail_expecting("'" + std::string(word) + "'");
}

std::string_view Scanner::word(std::string_view what) {
  const size_t length = peek_word().size();
  if (length == 0) fail_expecting(what);
  return take(length);
}

uint64_t Scanner::integer() {
  const bool negative = accept("-");
  const size_t prefix = at("0x") || at("0X") ? 2 : 0;
  const char* start = text_.data() + position_;
  uint64_t value = 0;
  const auto [end, problem] = std::from_chars(start + prefix, text_.data() + text_.size(), value, prefix ? 16 : 10);
  if (problem == std::errc::result_out_of_range) fail("this number does not fit in 64 bits");
  if (problem != std::errc()) fail_expecting("a number");
  take(end - start);
  return negative ? -value : value;
}

std::string_view Scanner::quoted() {
  if (peek() != '"') fail_expecting("a quoted string");
  const size_t end = rest().find('"', 1);
  if (end == std::string_view::npos) fail("this string is never closed");
  return take(end + 1).substr(1, end - 1);
}

unsigned Scanner::column() const { return position_ - text_.substr(0, position_).rfind('\n'); }

void Scanner::fail(const std::string& cause) const { throw InputError(file_, line_, cause); }

void Scanner::fail_expecting(std::string_view what) const {
  // Text pasted from a page or a paper brings characters that look like plain ones, or like nothing.
  if (static_cast<unsigned char>(peek()) > '~') {
    const char* next = rest().data();
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, text_.data() + text_.size());
    fail(fmt::format("expected {}, found {}; outside comments, only ASCII can be used", what,
                     code > 0x10FFFF ? "a byte that is not UTF-8" : fmt::format("the character U+{:04X}", code)));
  }
  const std::string_view found = rest().substr(0, std::min<size_t>(rest().find_first_of(" \t\n"), 30));
  fail("expected " + std::string(what) + ", found " +
       (at_end() ? "the end of the file" : "'" + std::string(found) + "'"));
}

}  // namespace warpproof
