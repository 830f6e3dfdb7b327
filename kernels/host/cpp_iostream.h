// Stands in for <iostream> and <iomanip>: output only, through printf.
#pragma once

#include "cpp_string.h"

namespace std {

struct ios_base {
  enum Switch { fixed, scientific, defaultfloat, hex, dec, boolalpha, flush, endl };
};
using ios = ios_base;
constexpr ios_base::Switch fixed = ios_base::fixed, scientific = ios_base::scientific,
                           defaultfloat = ios_base::defaultfloat, hex = ios_base::hex, dec = ios_base::dec,
                           boolalpha = ios_base::boolalpha, flush = ios_base::flush, endl = ios_base::endl;
struct setw {
  int width;
};
struct setprecision {
  int digits;
};

class ostream {
 public:
  ostream& operator<<(ios_base::Switch change) {
    if (change == endl) printf("\n");
    if (change <= defaultfloat) notation_ = change;
    if (change == hex || change == dec) hex_ = change == hex;
    words_ |= change == boolalpha;
    return *this;
  }
  ostream& operator<<(setw change) { return width_ = change.width, *this; }
  ostream& operator<<(setprecision change) { return digits_ = change.digits, *this; }
  ostream& operator<<(const char* text) { return print("%*s", text); }
  template <class Text>
    requires requires(Text text) { text.c_str(); }
  ostream& operator<<(const Text& text) {
    return *this << text.c_str();
  }
  ostream& operator<<(const void* pointer) { return print("%*p", pointer); }
  template <class T>
    requires(is_arithmetic_v<T> || __is_enum(T))
  ostream& operator<<(T value) {
    if constexpr (is_floating_point_v<T>)
      return print(notation_ == fixed ? "%*.*f" : notation_ == scientific ? "%*.*e" : "%*.*g", digits_, double(value));
    else if constexpr (is_same_v<T, bool>) return *this << (words_ ? (value ? "true" : "false") : (value ? "1" : "0"));
    else if constexpr (sizeof(T) == 1) return print("%*c", int(value));
    else if constexpr (sizeof(T) <= 4) return print(hex_ ? "%*x" : is_unsigned_v<T> ? "%*u" : "%*d", value);
    else return print(hex_ ? "%*llx" : is_unsigned_v<T> ? "%*llu" : "%*lld", value);
  }

 private:
  template <class... Values>
  ostream& print(const char* format, Values... values) {
    printf(format, width_, values...);
    width_ = 0;
    return *this;
  }

  int width_ = 0, digits_ = 6;
  ios_base::Switch notation_ = ios_base::defaultfloat;
  bool hex_ = false, words_ = false;
};

static ostream cout, cerr, clog;

}  // namespace std
