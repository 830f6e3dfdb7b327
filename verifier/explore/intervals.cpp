#include "verifier/explore/intervals.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "verifier/support/hash.hpp"

namespace warpproof::explore {

namespace {

constexpr uint32_t max_ranges = 1 << 21;
constexpr uint64_t max_members_tried = 512;

// A range travels through memory as its number under full poison. Every byte has its top bit set, and
// the rest is a checksum, so that pieces of different words do not pass for one.
Word marked(uint32_t number, Format format) {
  const uint64_t spread = (number & 0x7f) | (number >> 7 & 0x7f) << 8 | (number >> 14) << 16;
  const uint64_t all = low_bits(layout_of(format).width());
  return {(spread | fingerprint(number).low << 24 | 0x8080808080808080) & all, all};
}

uint32_t number_in(Word word) {
  return (word.bits & 0x7f) | (word.bits >> 8 & 0x7f) << 7 | (word.bits >> 16 & 0x7f) << 14;
}

bool finite(int64_t position, Format format) {
  const auto infinity = int64_t(layout_of(format).infinity());
  return position < infinity && position >= -infinity;
}

}  // namespace

std::optional<Format> Intervals::format_of(Word word, unsigned width) const {
  const uint32_t number = number_in(word);
  const Format format = width == 32 ? Format::Single : Format::Double;
  const bool valid =
      width >= 32 && number < ranges_.size() && ranges_[number].format == format && marked(number, format) == word;
  return valid ? std::optional(format) : std::nullopt;
}

std::optional<Intervals::Range> Intervals::range_of(Word word, Format format) const {
  const int64_t position = position_of(word.bits, layout_of(format));
  if (word.poison == 0) return Range{format, position, position};
  if (format_of(word, layout_of(format).width()) != format) return std::nullopt;
  return ranges_[number_in(word)];
}

Word Intervals::word_of(Range range) {
  if (range.low == range.high) return {bits_at(range.low, layout_of(range.format))};
  if (range.format > Format::Double || !finite(range.low, range.format) || !finite(range.high, range.format) ||
      ranges_.size() == max_ranges)
    return Word::approximate();
  const auto [entry, fresh] = numbers_.try_emplace(range, ranges_.size());
  if (fresh) ranges_.push_back(range);
  return marked(entry->second, range.format);
}

// Right for operations that are monotone in each operand.
Word Intervals::at_corners(Operation operation, const std::array<Range, 3>& operands, std::optional<Format> result) {
  int64_t low = INT64_MAX, high = INT64_MIN;
  for (unsigned corner = 0; corner < 1U << arity(operation.op); ++corner) {
    const auto end = [&](unsigned i) {
      return bits_at(corner >> i & 1 ? operands[i].high : operands[i].low, layout_of(operands[i].format));
    };
    const uint64_t bits = evaluate(operation, end(0), end(1), end(2));
    const int64_t position = result ? position_of(bits, layout_of(*result)) : int64_t(bits);
    low = std::min(low, position), high = std::max(high, position);
  }
  if (!result) return low == high ? Word{uint64_t(low)} : Word::approximate();
  return finite(low, *result) && finite(high, *result) ? word_of({*result, low, high}) : Word::approximate();
}

// Negation, magnitude, and the tests of an encoding that make up isnan, fmax and flushing.
Word Intervals::on_bits(Operation operation, Word a, Word b) {
  const auto format = format_of(a.poison ? a : b, operation.from);
  const auto x = format ? range_of(a, *format) : std::nullopt, y = format ? range_of(b, *format) : std::nullopt;
  if (!x || !y) return Word::approximate();
  const uint64_t sign = layout_of(*format).sign();
  const bool one_sign = x->one_sign() && y->one_sign();
  if (operation.op == Op::Equal && (x->high < y->low || y->high < x->low)) return {0};
  if (operation.op == Op::And && b == Word{sign - 1} && !one_sign)
    return word_of({*format, 0, std::max(~x->low, x->high)});
  if ((operation.op == Op::Xor && b == Word{sign}) || (operation.op == Op::And && b == Word{sign - 1}))
    return at_corners(operation, {*x, *y, *y}, format);
  const bool keeps_top = operation.op == Op::And && (b == Word{sign} || b == Word{layout_of(*format).infinity()});
  const bool compares = operation.op == Op::LessUnsigned || operation.op == Op::LessSigned;
  return one_sign && (keeps_top || compares) ? at_corners(operation, {*x, *y, *y}, std::nullopt) : Word::approximate();
}

Word Intervals::compute(Operation operation, Word a, Word b, Word c) {
  const Op op = operation.op;
  if (op == Op::Select) {
    if (a.poison == 0) return a.bits ? b : c;
    const auto format = format_of(b.poison ? b : c, operation.width);
    const auto x = format ? range_of(b, *format) : std::nullopt, y = format ? range_of(c, *format) : std::nullopt;
    return x && y ? word_of({*format, std::min(x->low, y->low), std::max(x->high, y->high)}) : Word::approximate();
  }
  if (op < Op::FloatEqual) return arity(op) == 2 ? on_bits(operation, a, b) : Word::approximate();
  const auto x = range_of(a, operation.format), y = range_of(b, operation.format), z = range_of(c, operation.format);
  if (!x || !y || !z || op >= Op::SignedToFloat) return Word::approximate();
  const auto has_zero = [](const Range& range) { return range.low <= 0 && range.high >= -1; };
  if (op == Op::FloatEqual)
    return (x->high < y->low || y->high < x->low) && !(has_zero(*x) && has_zero(*y)) ? Word{0} : Word::approximate();
  if (op == Op::FloatDiv && has_zero(*y)) return Word::approximate();
  const bool gives_float = op >= Op::FloatAdd && op <= Op::FloatToFloat;
  return at_corners(
      operation, {*x, *y, *z},
      gives_float ? std::optional(op == Op::FloatToFloat ? operation.target : operation.format) : std::nullopt);
}

// Not numbers, if the word is neither a number nor a range.
std::pair<long double, long double> Intervals::ends_of(Word word, Format format) const {
  const auto range = range_of(word, format);
  if (!range) return {NAN, NAN};
  return {decode(bits_at(range->low, layout_of(format)), format),
          decode(bits_at(range->high, layout_of(format)), format)};
}

void Intervals::count_summand(Summands& summands, Format format, Word old, Word addend) const {
  const auto largest = [&](Word word) {
    return double(std::max(-ends_of(word, format).first, ends_of(word, format).second));
  };
  summands = {summands.count + 1, std::max(summands.magnitude, largest(old)) + largest(addend)};
}

// Any order of n terms is within n half-ulps of their magnitude from the exact sum; this allows twice that.
Word Intervals::sum_in_any_order(Format format, Word old, Word addend, const Summands& summands) {
  const FloatLayout layout = layout_of(format);
  const auto [old_low, old_high] = ends_of(old, format);
  const auto [low, high] = ends_of(addend, format);
  const long double ulp = std::ldexp(1.0L, -int(layout.fraction_bits)), count = summands.count;
  const long double flushed = 3 * count * std::ldexp(1.0L, 1 - layout.bias());
  const long double slack =
      flushed + ulp * (old.poison ? summands.magnitude + count * std::max(-low, high) : count * summands.magnitude);
  const uint64_t partial_sums = encode(2.0L * summands.magnitude, format);
  if (!std::isfinite(old_low + low + slack) || partial_sums >= layout.infinity() || count * ulp > 0.25)
    return Word::approximate();
  return word_of({format, position_of(encode(old_low + low - slack, format, Rounding::Down), layout),
                  position_of(encode(old_high + high + slack, format, Rounding::Up), layout)});
}

Word Intervals::maths(MathsId function, Format format, Word a, Word b) {
  const FloatLayout layout = layout_of(format);
  const auto x = range_of(a, format), y = range_of(b, format);
  const auto members = [](const Range& range) { return uint64_t(range.high) - uint64_t(range.low) + 1; };
  if (!x || !y || members(*x) > max_members_tried || members(*y) > max_members_tried / members(*x))
    return Word::approximate();
  Range hull{format, INT64_MAX, INT64_MIN};
  for (int64_t first = x->low; first <= x->high; ++first)
    for (int64_t second = y->low; second <= y->high; ++second) {
      const Approximation results(function, format, bits_at(first, layout), bits_at(second, layout));
      hull.low = std::min(hull.low, position_of(results[0], layout));
      hull.high = std::max(hull.high, position_of(results[results.count() - 1], layout));
    }
  return word_of(hull);
}

}  // namespace warpproof::explore
