// Appends instructions to a routine. As an Algebra, it turns arithmetic into Compute instructions.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof {

enum class Label : uint32_t {};

class Builder final : public Algebra {
 public:
  explicit Builder(Routine& routine) : routine_(routine) {}

  uint32_t site = 0;  // given to every instruction appended

  Routine& routine() { return routine_; }
  Value fresh(unsigned width) { return named(routine_.registers++, width); }
  void assign(Value target, Value value);
  Value copy(Value value);

  // The reference lasts until the next instruction is appended.
  template <class Detail = uint32_t>
  Instruction& emit(Opcode code, Detail detail = {}, std::array<Value, 4> operands = {}, unsigned result_width = 0) {
    return append({code, {}, {}, uint32_t(detail), site, result_width ? fresh(result_width) : Value{}, operands});
  }
  Value load(Value pointer, Access access);
  void store(Value pointer, Value value, Access access);
  Value atomic(Update update, Value pointer, Value a, Value b, Access access, Format format = Format::Single);
  void fence(Order order, Scope scope, Proxy proxy = Proxy::Generic);

  Label label();
  void place(Label label);
  void jump(Label label, Value condition = truth(true));
  template <class Body>
  void when(Value condition, Body body) {
    const Label skip = label();
    jump(skip, invert(condition));
    body();
    place(skip);
  }

  // Resolves labels. Every label must have been placed.
  void finish();

 private:
  Value record(Operation operation, Value a, Value b, Value c) override;
  Instruction& append(const Instruction& instruction);

  Routine& routine_;
  std::vector<uint32_t> labels_;
};

constexpr Access plain(unsigned size) { return {.size = uint8_t(size)}; }

}  // namespace warpproof
