// The part of the C library that test programs use and NVRTC lacks.
#pragma once

// libcu++ under NVRTC makes the 64-bit types long long, and pointers to them must match.
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long long;
using intptr_t = int64_t;
using uintptr_t = uint64_t;
using uint = unsigned;
using ushort = unsigned short;
using ssize_t = long;
using time_t = long long;

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define CLOCKS_PER_SEC 1000000L
#define stdout 1
#define stderr 2
#define fprintf(stream, ...) printf(__VA_ARGS__)

extern "C" {
[[noreturn]] void __warpproof_exit(int status);
// A new allocation with what printf would print.
char* __warpproof_format(const char* format, const void* arguments);
// Whether the program uses a function with the rest of the name in its own.
int __warpproof_mentions___warpproof_try();
int __warpproof_bulk_copy(void* target, const void* source, size_t size);
int __warpproof_bulk_fill(void* target, int byte, size_t size);
}

[[noreturn]] inline void exit(int status) { __warpproof_exit(status); }
[[noreturn]] inline void abort() { __warpproof_exit(134); }
// A value that no verdict may rest on, such as the time.
inline long long __warpproof_unknowable() { return clock64(); }
// The body of a `try` calls this. Nothing is ever caught, so elsewhere a throw ends the program.
inline bool __warpproof_try() { return true; }
inline void __warpproof_throwing() {
  if (__warpproof_mentions___warpproof_try())
    __warpproof_unknown("this throws an exception that may be caught, which is not modelled");
}
inline int fflush(int) { return 0; }
inline int puts(const char* text) { return printf("%s\n", text); }
inline int putchar(int character) { return printf("%c", character); }
inline void* calloc(size_t count, size_t size) { return memset(malloc(count * size), 0, count * size); }

inline size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length]) ++length;
  return length;
}

inline int memcmp(const void* left, const void* right, size_t size) {
  for (size_t i = 0; i < size; ++i)
    if (const int difference = ((const uint8_t*)left)[i] - ((const uint8_t*)right)[i]) return difference;
  return 0;
}

inline int strcmp(const char* left, const char* right) {
  while (*left && *left == *right) ++left, ++right;
  return uint8_t(*left) - uint8_t(*right);
}

inline long atol(const char* text) {
  while (*text == ' ' || (*text >= '\t' && *text <= '\r')) ++text;
  const bool negative = *text == '-';
  long value = 0;
  for (text += negative || *text == '+'; *text >= '0' && *text <= '9'; ++text) value = value * 10 + (*text - '0');
  return negative ? -value : value;
}
inline int atoi(const char* text) { return atol(text); }

// Lays the arguments out as a variadic call does.
template <class... Arguments>
int snprintf(char* target, size_t room, const char* format, Arguments... arguments) {
  alignas(8) char packed[8 * sizeof...(Arguments) + 8];
  size_t end = 0;
  const auto pack = [&]<class T>(T promoted) {
    end = (end + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    *(T*)(packed + end - sizeof(T)) = promoted;
  };
  const auto promote = [](auto value) {
    if constexpr (requires { value % 2; } || requires { *value; }) return +value;
    else if constexpr (requires { double(value); }) return double(value);
    else return (const void*)value;
  };
  (pack(promote(arguments)), ...);
  char* text = __warpproof_format(format, packed);
  const size_t length = strlen(text), kept = length < room ? length : room - 1;
  if (room > 0) memcpy(target, text, kept), target[kept] = 0;
  free(text);
  return length;
}
template <class... Arguments>
int sprintf(char* target, const char* format, Arguments... arguments) {
  return snprintf(target, ~size_t(0), format, arguments...);
}

// The sequence of glibc's rand(), so that a program is checked on the inputs it has on Linux.
struct __warpproof_random {
  uint32_t history[31];
  unsigned position;

  void seed(unsigned value) {
    history[0] = value ? value : 1;
    for (int i = 1; i < 31; ++i) history[i] = (16807LL * int32_t(history[i - 1]) % RAND_MAX + RAND_MAX) % RAND_MAX;
    position = 34;
    for (int i = 0; i < 310; ++i) step();
  }
  int next() {
    if (position == 0) seed(1);
    return step();
  }
  int step() {
    const uint32_t sum = history[position % 31] += history[(position - 3) % 31];
    ++position;
    return int(sum >> 1);
  }
};
static __warpproof_random __warpproof_generator;

// A seed from the clock would make every input unknowable; as an index, it is refused with that reason.
inline void srand(unsigned seed) { __warpproof_generator.seed(seed + ((volatile char*)"\0")[seed % 2]); }
inline int rand() { return __warpproof_generator.next(); }

inline time_t time(time_t* copy) {
  const time_t now = __warpproof_unknowable();
  return copy ? *copy = now : now;
}
inline int usleep(unsigned) { return 0; }
inline int sleep(unsigned) { return 0; }
inline int fputs(const char* text, int) { return printf("%s", text); }

inline void* memmove(void* target, const void* source, size_t size) {
  char *to = (char*)target, *from = (char*)source;
  for (size_t i = 0; i < size; ++i) to < from ? to[i] = from[i] : to[size - 1 - i] = from[size - 1 - i];
  return target;
}

namespace std {
using ::abort, ::abs, ::atoi, ::calloc, ::exit, ::fflush, ::free, ::malloc, ::memcmp, ::memcpy, ::memmove, ::memset,
    ::printf, ::puts, ::rand, ::snprintf, ::sprintf, ::srand, ::strcmp, ::strlen, ::time;
using ::atan2, ::ceil, ::copysign, ::cos, ::exp, ::exp2, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::isfinite,
    ::isinf, ::isnan, ::ldexp, ::log, ::log10, ::log2, ::pow, ::round, ::signbit, ::sin, ::sqrt, ::tan, ::tanh, ::trunc;
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t, ::size_t, ::uint16_t, ::uint32_t, ::uint64_t,
    ::uint8_t, ::uintptr_t;
}  // namespace std

// libcu++ defines some of these too, differently but with equal values; warnings are off.
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MAX SCHAR_MAX
#define INT8_MIN SCHAR_MIN
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define INT64_MAX LLONG_MAX
#define INT64_MIN LLONG_MIN
#define UINT8_MAX UCHAR_MAX
#define UINT16_MAX USHRT_MAX
#define UINT32_MAX UINT_MAX
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULONG_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#define HUGE_VALF INFINITY
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"
