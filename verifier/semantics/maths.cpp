#include "verifier/semantics/maths.hpp"

#include <algorithm>
#include <cmath>

namespace warpproof {

namespace {

enum class Error : uint8_t { Ulps, Logarithm, Trigonometric, Division };

struct Function {
  std::string_view name;
  unsigned arguments;
  int single_ulps, double_ulps;
  long double (*exact)(long double, long double);
  float (*single)(float, float) = nullptr;
  double (*wide)(double, double) = nullptr;
  Error error = Error::Ulps;
};

template <class Generic>
constexpr Function library(std::string_view name, unsigned arguments, int single_ulps, int double_ulps,
                           Generic function) {
  return {name, arguments, single_ulps, double_ulps, function, function, function};
}

// Errors are from the CUDA programming guide's tables of mathematical functions and the PTX manual.
const Function functions[] = {
    library("exp", 1, 2, 1, [](auto a, auto) { return std::exp(a); }),
    library("exp2", 1, 2, 1, [](auto a, auto) { return std::exp2(a); }),
    library("exp10", 1, 2, 1, [](auto a, auto) { return std::pow(decltype(a)(10), a); }),
    library("expm1", 1, 1, 1, [](auto a, auto) { return std::expm1(a); }),
    library("log", 1, 1, 1, [](auto a, auto) { return std::log(a); }),
    library("log2", 1, 1, 1, [](auto a, auto) { return std::log2(a); }),
    library("log10", 1, 2, 1, [](auto a, auto) { return std::log10(a); }),
    library("log1p", 1, 1, 1, [](auto a, auto) { return std::log1p(a); }),
    library("pow", 2, 4, 2, [](auto a, auto b) { return std::pow(a, b); }),
    library("sin", 1, 2, 2, [](auto a, auto) { return std::sin(a); }),
    library("cos", 1, 2, 2, [](auto a, auto) { return std::cos(a); }),
    library("tan", 1, 4, 2, [](auto a, auto) { return std::tan(a); }),
    library("asin", 1, 2, 2, [](auto a, auto) { return std::asin(a); }),
    library("acos", 1, 2, 2, [](auto a, auto) { return std::acos(a); }),
    library("atan", 1, 2, 2, [](auto a, auto) { return std::atan(a); }),
    library("atan2", 2, 3, 2, [](auto a, auto b) { return std::atan2(a, b); }),
    library("sinh", 1, 3, 2, [](auto a, auto) { return std::sinh(a); }),
    library("cosh", 1, 2, 1, [](auto a, auto) { return std::cosh(a); }),
    library("tanh", 1, 2, 1, [](auto a, auto) { return std::tanh(a); }),
    library("cbrt", 1, 1, 1, [](auto a, auto) { return std::cbrt(a); }),
    library("hypot", 2, 3, 2, [](auto a, auto b) { return std::hypot(a, b); }),
    library("erf", 1, 2, 2, [](auto a, auto) { return std::erf(a); }),
    library("rsqrt", 1, 2, 1, [](auto a, auto) { return 1 / std::sqrt(a); }),
    library("fmod", 2, 0, 0, [](auto a, auto b) { return std::fmod(a, b); }),
    {"ex2.approx", 1, 2, 0, [](auto a, auto) { return std::exp2(a); }},
    {"rcp.approx", 1, 1, 0, [](auto a, auto) { return 1 / a; }},
    {"rsqrt.approx", 1, 3, 0, [](auto a, auto) { return 1 / std::sqrt(a); }},
    {"sqrt.approx", 1, 2, 0, [](auto a, auto) { return std::sqrt(a); }},
    {"div.full", 2, 2, 0, [](auto a, auto b) { return a / b; }},
    {"div.approx", 2, 2, 0, [](auto a, auto b) { return a / b; }, {}, {}, Error::Division},
    {"lg2.approx", 1, 4, 0, [](auto a, auto) { return std::log2(a); }, {}, {}, Error::Logarithm},
    {"sin.approx", 1, 0, 0, [](auto a, auto) { return std::sin(a); }, {}, {}, Error::Trigonometric},
    {"cos.approx", 1, 0, 0, [](auto a, auto) { return std::cos(a); }, {}, {}, Error::Trigonometric},
};

long double absolute_error(Error error, long double a, long double b) {
  if (error == Error::Logarithm && a > 0.5 && a < 2) return std::exp2(-22.0L);
  if (error == Error::Division && std::fabs(b) > std::exp2(126.0L)) return INFINITY;
  if (error != Error::Trigonometric) return 0;
  if (std::fabs(a) > 100 * M_PI) return INFINITY;
  return std::exp2(std::fabs(a) <= 2 * M_PI ? -20.5L : -14.7L);
}

}  // namespace

std::optional<MathsCall> find_maths(std::string_view name) {
  for (MathsId id = 0; id < std::size(functions); ++id) {
    const Function& function = functions[id];
    if (name == function.name)
      return MathsCall{id, function.wide ? Format::Double : Format::Single, function.arguments};
    if (name.ends_with('f') && name.substr(0, name.size() - 1) == function.name)
      return MathsCall{id, Format::Single, function.arguments};
  }
  return std::nullopt;
}

std::string_view maths_name(MathsId function) { return functions[function].name; }

uint64_t host_maths(MathsId function, Format format, uint64_t a, uint64_t b) {
  const long double x = decode(a, format), y = decode(b, format);
  const Function& entry = functions[function];
  if (!entry.wide) return encode(entry.exact(x, y), format);
  return encode(format == Format::Single ? entry.single(float(x), float(y)) : entry.wide(double(x), double(y)), format);
}

Approximation::Approximation(MathsId function, Format format, uint64_t a, uint64_t b) : format_(format) {
  const Function& entry = functions[function];
  const FloatLayout layout = layout_of(format);
  const long double x = decode(a, format), y = decode(b, format);
  // div.approx multiplies by a reciprocal, which is 0 for a huge divisor.
  const bool infinity_by_zero = entry.error == Error::Division && std::isinf(x) && std::fabs(y) > std::exp2(126.0L);
  const long double exact = infinity_by_zero ? NAN : entry.exact(x, y);
  nearest_ = encode(exact, format);
  first_ = last_ = position_of(nearest_, layout);
  // The manuals give exact results for these arguments.
  const bool special = x == 0                ? entry.arguments == 1 || exact == 0
                       : entry.name == "pow" ? x == 1 || y == 0
                                             : x == 1 && exact == 0 && entry.wide;
  if (!std::isfinite(exact) || special) return;
  const int ulps = format == Format::Single ? entry.single_ulps : entry.double_ulps;
  const long double slack = absolute_error(entry.error, x, y);
  if (slack > 0) {
    first_ = position_of(encode(exact - slack, format, Rounding::Down), layout);
    last_ = position_of(encode(exact + slack, format, Rounding::Up), layout);
  }
  first_ = std::max(first_ - ulps, -int64_t(layout.infinity()) - 1);
  last_ = std::min(last_ + ulps, int64_t(layout.infinity()));
}

uint64_t Approximation::operator[](uint64_t index) const {
  return bits_at(first_ + int64_t(index), layout_of(format_));
}

}  // namespace warpproof
