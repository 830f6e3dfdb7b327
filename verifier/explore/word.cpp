#include "verifier/explore/word.hpp"

namespace warpproof::explore {

namespace {

// What follows from these words in ways that are not tracked bit by bit.
Word derived(unsigned width, Word a, Word b, Word c = {}) {
  if (a.is_approximate() || b.is_approximate() || c.is_approximate()) return Word::approximate();
  return a.is_unknowable() || b.is_unknowable() || c.is_unknowable() ? Word::unknowable() : Word::undefined(width);
}

uint64_t poison_of(Operation operation, Word a, Word b, Word c) {
  const uint64_t all = low_bits(operation.width), either = a.poison | b.poison;
  switch (operation.op) {
    case Op::And: return either & (a.bits | a.poison) & (b.bits | b.poison);
    case Op::Or: return either & ~a.bits & ~b.bits;
    case Op::Xor: return either;
    case Op::Add:
    case Op::Sub:
    case Op::Mul: return (either | -either) & all;
    case Op::Equal: return ((a.bits ^ b.bits) & ~either) == 0;
    case Op::Select: return a.poison ? b.poison | c.poison | (b.bits ^ c.bits) : a.bits ? b.poison : c.poison;
    case Op::Resize:
    case Op::SignExtend:
    case Op::ReverseBits:
    case Op::ShiftLeft:
    case Op::ShiftRightUnsigned:
    case Op::ShiftRightSigned: return b.poison ? all : evaluate(operation, a.poison, b.bits, 0);
    default: return all;
  }
}

}  // namespace

Word compute_poisoned(Operation operation, Word a, Word b, Word c) {
  if (operation.op == Op::Select && a.poison == 0) return a.bits ? b : c;
  if (operation.op == Op::Resize && operation.width == operation.from && operation.width >= 8) return a;
  const auto defined = [](Word word, unsigned width) {
    return Word{word.bits & ~word.poison, word.poison & low_bits(width)};
  };
  const unsigned rest = operation.op == Op::Select ? operation.width : operation.from;
  const Word x = defined(a, operation.from), y = defined(b, rest), z = defined(c, rest);
  const uint64_t poison = poison_of(operation, x, y, z);
  if (const Word source = derived(0, a, b, c); poison && source.poison) return source;
  return {evaluate(operation, x.bits, y.bits, z.bits) & ~poison, poison};
}

Word updated(Update update, Format format, unsigned width, Word old, Word a, Word b) {
  if (update == Update::Exchange) return a;
  if (update == Update::CompareAndSwap && (old.poison | a.poison) == 0) return old.bits == a.bits ? b : old;
  if (update == Update::And || update == Update::Or)
    return compute({update == Update::And ? Op::And : Op::Or, uint8_t(width), uint8_t(width)}, old, a, {});
  if (old.poison | a.poison) return derived(width, old, a);
  Algebra concrete;
  return {warpproof::updated(concrete, update, format, constant(old.bits, width), constant(a.bits, width)).bits};
}

}  // namespace warpproof::explore
