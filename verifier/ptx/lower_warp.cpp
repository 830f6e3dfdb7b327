// Warp collectives: shuffle, vote, match and reduce.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

// Lanes meet only at instructions with the same qualifiers, which a Collective's last operand numbers.
constexpr unsigned unaligned_barrier = 64, first_aligned_barrier = 65;

class Collective {
 public:
  Collective(Lowering& lowering, Decoded& instruction)
      : lowering_(lowering), ir_(lowering.ir), instruction_(instruction) {
    // The forms without .sync act on whichever lanes happen to be converged.
    members_ = instruction.take("sync") ? word(instruction.size() - 1)
                                        : ir_.emit(Opcode::Collective, WarpKind::ActiveMask, {}, 32).result;
  }

  void shuffle() {
    const unsigned mode = qualifiers_ = instruction_.require_one({"up", "down", "bfly", "idx"});
    const Value lane = lowering_.lane(), b = ir_.binary(Op::And, word(2), 31);
    const Value segment = ir_.resize(ir_.extract(word(3), 8, 5), 32), first = ir_.both(lane, segment);
    const auto in_segment = [&](Value index) { return ir_.either(first, ir_.both(index, ir_.invert(segment))); };
    const Value limit = in_segment(ir_.binary(Op::And, word(3), 31));
    const Value sources[] = {ir_.sub(lane, b), ir_.add(lane, b), ir_.binary(Op::Xor, lane, b), in_segment(b)};
    const Value source = sources[mode];
    const Value valid = ir_.invert(mode == 0 ? ir_.less(source, limit, true) : ir_.less(limit, source, true));
    write(exchange(WarpKind::Shuffle, word(1), ir_.select(valid, source, lane)), valid);
  }

  void vote() {
    const unsigned mode = qualifiers_ = instruction_.require_one({"ballot", "any", "all", "uni"});
    const Value predicate = lowering_.read(instruction_[1], 1);
    const auto nobody = [&](Value says) { return ir_.equal(exchange(WarpKind::Ballot, says), 0); };
    if (mode == 0) return write(exchange(WarpKind::Ballot, predicate));
    if (mode == 1) return write(ir_.invert(nobody(predicate)));
    const Value all = nobody(ir_.invert(predicate));
    write(mode == 2 ? all : ir_.either(all, nobody(predicate)));
  }

  void match() {
    const bool all = instruction_.require_one({"any", "all"});
    qualifiers_ = instruction_.type().width / 2 + all;
    const Value peers = exchange(WarpKind::Match, lowering_.read(instruction_[1], instruction_.type()));
    if (!all) return write(peers);
    const Value agreed = ir_.equal(peers, exchange(WarpKind::Ballot, truth(true)));
    write(ir_.select(agreed, peers, constant(0, 32)), agreed);
  }

  void reduce() {
    if (instruction_.type().is_float()) throw NotSupported{};
    qualifiers_ = unsigned(take_update(instruction_));
    write(exchange(WarpKind::Reduce, word(1), constant(qualifiers_, 32)));
  }

 private:
  Value word(size_t index) { return lowering_.read(instruction_[index], 32); }
  Value exchange(WarpKind kind, Value value, Value extra = {}) {
    return ir_.emit(Opcode::Collective, kind, {members_, value, extra, constant(qualifiers_, 32)}, 32).result;
  }
  void write(Value result, Value predicate = truth(true)) {
    const Operand& target = instruction_[0];
    if (target.kind == Operand::Pair) lowering_.write(target.parts[1], predicate);
    lowering_.write(target.kind == Operand::Pair ? target.parts[0] : target, result);
  }

  Lowering& lowering_;
  Builder& ir_;
  Decoded& instruction_;
  Value members_;
  unsigned qualifiers_ = 0;
};

}  // namespace

void converge(Lowering& lowering, bool aligned) {
  Builder& ir = lowering.ir;
  const uint64_t qualifiers = aligned ? first_aligned_barrier + ir.routine().code.size() : unaligned_barrier;
  ir.emit(Opcode::Collective, WarpKind::Ballot, {constant(~0ULL, 32), truth(false), {}, constant(qualifiers, 32)});
}

bool lower_warp(Lowering& lowering, Decoded& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "shfl") Collective(lowering, instruction).shuffle();
  else if (opcode == "vote") Collective(lowering, instruction).vote();
  else if (opcode == "match") Collective(lowering, instruction).match();
  else if (opcode == "redux") Collective(lowering, instruction).reduce();
  else if (opcode == "activemask")
    lowering.write(instruction[0], lowering.ir.emit(Opcode::Collective, WarpKind::ActiveMask, {}, 32).result);
  else return false;
  return true;
}

}  // namespace warpproof::ptx
