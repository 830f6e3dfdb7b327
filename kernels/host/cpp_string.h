// Stands in for <string> and <stdexcept>.
#pragma once

#include "cpp_vector.h"

namespace std {

class string {
 public:
  string(const char* text = "") : characters_(text, text + strlen(text) + 1) {}
  string(size_t count, char character) : characters_(count + 1, character) { characters_[count] = 0; }

  const char* c_str() const { return characters_.data(); }
  char* data() const { return characters_.data(); }
  size_t size() const { return characters_.size() - 1; }
  size_t length() const { return size(); }
  bool empty() const { return size() == 0; }
  char* begin() const { return data(); }
  char* end() const { return data() + size(); }
  char& operator[](size_t index) const { return characters_[index]; }
  string& operator+=(string more) { return characters_.insert(end(), more.begin(), more.end()), *this; }
  string& operator+=(char more) { return *this += string(1, more); }
  friend string operator+(string left, const string& right) { return left += right; }
  friend bool operator==(const string& left, const string& right) { return left.characters_ == right.characters_; }

 private:
  vector<char> characters_;
};

template <class T>
  requires is_integral_v<T>
string to_string(T number) {
  const string last(1, '0' + (number < 0 ? -(number % 10) : number % 10));
  return number / 10 != 0 ? to_string(number / 10) + last : number < 0 ? "-" + last : last;
}
inline int stoi(const string& text) {
  const long number = atol(text.c_str());
  const bool stoi_is_given_an_int = number == int(number) && (number != 0 || text[0] == '0');
  if (!stoi_is_given_an_int) __warpproof_unknown("std::stoi may throw here");
  return number;
}

struct exception {
  exception(const string& text = "") : text(text) {}
  const char* what() const { return text.c_str(); }
  string text;
};
using runtime_error = exception;
using logic_error = exception;
using invalid_argument = exception;
using out_of_range = exception;
using bad_alloc = exception;

}  // namespace std

struct __warpproof_uncaught {
  template <class Thrown>
  void operator=(const Thrown&) const {
    __warpproof_throwing(), abort();
  }
};
#define throw __warpproof_uncaught{} =

struct __warpproof_never_caught {
  template <class T>
  operator T&() const;
};
#define try if (__warpproof_try())
#define catch(...) else if (__VA_ARGS__ = __warpproof_never_caught{}; false)
