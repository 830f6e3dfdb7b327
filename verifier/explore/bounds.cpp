#include "verifier/explore/bounds.hpp"

#include <algorithm>

namespace warpproof::explore {

namespace {

// Limits travel through memory as their number, which every two bytes repeat in the bits that an
// unknowable word leaves free. Number 0 is the word without limits.
constexpr uint64_t max_limits = 1023;

Word marked(uint64_t number, unsigned width) {
  const uint64_t pair = (number & 31) << 2 | (number >> 5) << 10 | 0x0101;
  return {pair * 0x0001000100010001 & low_bits(width), low_bits(width)};
}

uint64_t number_in(Word word) { return (word.bits >> 2 & 31) | (word.bits >> 10 & 31) << 5; }

}  // namespace

// Limits stay clear of the sign bit, so that they hold for signed and unsigned readings alike.
Word Bounds::between(__int128_t low, __int128_t high, unsigned width) {
  if (low == high) return {uint64_t(low) & low_bits(width)};
  if (width < 32 || low < 0 || high > low_bits(width - 1)) return Word::unknowable();
  const Limits limits{low, high, width};
  const uint64_t index = std::ranges::find(limits_, limits) - limits_.begin();
  if (index == max_limits) return Word::unknowable();
  if (index == limits_.size()) limits_.push_back(limits);
  return marked(index + 1, width);
}

std::optional<Bounds::Limits> Bounds::limits_of(Word word, unsigned width, bool is_signed) const {
  if (word.poison == 0) {
    const __int128_t number = is_signed ? __int128_t(to_signed(word.bits, width)) : __int128_t(word.bits);
    return Limits{number, number, width};
  }
  const uint64_t number = number_in(word);
  if (number == 0 || word != marked(number, width)) return std::nullopt;
  if (number > limits_.size() || limits_[number - 1].width != width) return std::nullopt;
  return limits_[number - 1];
}

Word Bounds::compute(Operation operation, Word a, Word b, Word c) {
  const Op op = operation.op;
  const bool selects = op == Op::Select;
  if (selects && a.poison == 0) return a.bits ? b : c;
  const bool is_signed = op != Op::LessUnsigned && op != Op::DivUnsigned;
  const unsigned width = selects ? operation.width : operation.from;
  const auto x = limits_of(selects ? c : a, width, is_signed), y = limits_of(b, width, is_signed);
  if (!x || !y) return Word::unknowable();
  const auto result = [&](__int128_t low, __int128_t high) { return between(low, high, operation.width); };
  const bool positive = x->low >= 0 && y->low > 0, shifts = y->low >= 0 && y->high < width && x->low >= 0;
  switch (op) {
    case Op::Resize:
    case Op::SignExtend: return result(x->low, x->high);
    case Op::Select: return result(std::min(x->low, y->low), std::max(x->high, y->high));
    case Op::Add: return result(x->low + y->low, x->high + y->high);
    case Op::Sub: return result(x->low - y->high, x->high - y->low);
    case Op::Mul: return x->low >= 0 && y->low >= 0 ? result(x->low * y->low, x->high * y->high) : Word::unknowable();
    case Op::DivUnsigned:
    case Op::DivSigned: return positive ? result(x->low / y->high, x->high / y->low) : Word::unknowable();
    case Op::ShiftLeft: return shifts ? result(x->low << y->low, x->high << y->high) : Word::unknowable();
    case Op::ShiftRightUnsigned:
    case Op::ShiftRightSigned: return shifts ? result(x->low >> y->high, x->high >> y->low) : Word::unknowable();
    case Op::Equal: return x->high < y->low || y->high < x->low ? Word{0} : Word::unknowable();
    case Op::LessUnsigned:
    case Op::LessSigned: return result(x->high < y->low, x->low < y->high);
    default: return Word::unknowable();
  }
}

}  // namespace warpproof::explore
