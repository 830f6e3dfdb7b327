#include <algorithm>

#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

Decoded::Decoded(const Statement& statement)
    : opcode(statement.opcode()), statement_(statement), size_(statement.operands.size()) {
  for (const std::string_view modifier : statement.modifiers()) {
    if (const auto type = Type::named(modifier); type && type->width <= 64) types_.push_back(*type);
    else modifiers_.push_back(modifier);
  }
}

bool Decoded::take(std::string_view modifier) { return std::erase(modifiers_, modifier) > 0; }

std::optional<unsigned> Decoded::take_one(std::initializer_list<std::string_view> choices) {
  for (const std::string_view& choice : choices)
    if (take(choice)) return &choice - choices.begin();
  return std::nullopt;
}

unsigned Decoded::require_one(std::initializer_list<std::string_view> choices) {
  if (const auto index = take_one(choices)) return *index;
  throw NotSupported{};
}

void Decoded::ignore_cache_hints() {
  take_one({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  if (take("L2::cache_hint") && size_ > 0) --size_;
  std::erase_if(modifiers_, [](std::string_view hint) { return hint.starts_with("L1::") || hint.starts_with("L2::"); });
}

void Decoded::check_modifiers_taken() const {
  if (!modifiers_.empty()) throw NotSupported{"." + std::string(modifiers_[0]) + " is not modelled"};
}

void Decoded::check_all_taken() const {
  check_modifiers_taken();
  if (types_read_ < types_.size()) throw NotSupported{"mixed types are not modelled"};
  if (operands_read_ < size_) throw NotSupported{"its last operand is not modelled"};
}

Type Decoded::type(unsigned index) const {
  types_read_ = std::max<size_t>(types_read_, index + 1);
  if (index < types_.size()) return types_[index];
  check_modifiers_taken();
  throw NotSupported{"it lacks a type"};
}

const Operand& Decoded::operator[](size_t index) const {
  if (index >= size()) throw NotSupported{"it has too few operands"};
  operands_read_ = std::max(operands_read_, index + 1);
  return statement_.operands[index];
}

uint64_t immediate(const Operand& operand, Type type) {
  if (operand.kind == Operand::Integer) return type.width == 1 ? operand.number != 0 : operand.number;
  const Format written = operand.kind == Operand::Single ? Format::Single : Format::Double;
  if (!type.is_float() || type.format == written) return operand.number;
  return encode(decode(operand.number, written), type.format);
}

}  // namespace warpproof::ptx
