#include "verifier/semantics/update.hpp"

namespace warpproof {

namespace {

Value after_arrival(Algebra& algebra, Value old, Value count, bool drops) {
  if (drops) old = algebra.sub(old, algebra.binary(Op::ShiftLeft, count, mbarrier::expected_shift));
  const Value arrived = algebra.sub(old, count);
  const Value completes = algebra.equal(algebra.extract(arrived, 0, mbarrier::count_bits), 0);
  const Value expected = algebra.extract(old, mbarrier::expected_shift, mbarrier::count_bits);
  const Value rearmed = algebra.either(arrived, algebra.resize(expected, 64));
  return algebra.select(completes, algebra.binary(Op::Xor, rearmed, 1ULL << mbarrier::phase_shift), arrived);
}

}  // namespace

Value updated(Algebra& algebra, Update update, Format format, Value old, Value a, Value b) {
  const auto flush = [&](Value value) { return algebra.flush_subnormal(value, format); };
  switch (update) {
    case Update::Exchange: return a;
    case Update::CompareAndSwap: return algebra.select(algebra.equal(old, a), b, old);
    case Update::Add: return algebra.add(old, a);
    case Update::And: return algebra.both(old, a);
    case Update::Or: return algebra.either(old, a);
    case Update::Xor: return algebra.binary(Op::Xor, old, a);
    case Update::MinSigned:
    case Update::MinUnsigned: return algebra.minimum(old, a, update == Update::MinSigned);
    case Update::MaxSigned:
    case Update::MaxUnsigned: return algebra.maximum(old, a, update == Update::MaxSigned);
    case Update::Increment: return algebra.select(algebra.less(old, a), algebra.add(old, 1), constant(0, old.width));
    case Update::Decrement:
      return algebra.select(algebra.either(algebra.equal(old, 0), algebra.less(a, old)), a, algebra.add(old, ~0ULL));
    case Update::FloatAdd: return algebra.float_op(Op::FloatAdd, format, Rounding::Nearest, old, a);
    case Update::FloatAddFlushing:
      return flush(algebra.float_op(Op::FloatAdd, format, Rounding::Nearest, flush(old), flush(a)));
    case Update::FloatMin:
    case Update::FloatMax: return algebra.float_extreme(old, a, format, update == Update::FloatMax);
    case Update::MbarrierArrive:
    case Update::MbarrierArriveAndDrop: return after_arrival(algebra, old, a, update == Update::MbarrierArriveAndDrop);
  }
  return old;
}

}  // namespace warpproof
