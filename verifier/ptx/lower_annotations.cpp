// The calls behind warpproof.cuh.
#include "verifier/prove/specification.hpp"
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

// Widths and kinds are in the names, so they need no constants.
std::optional<Value> Lowering::annotation(std::string_view name, const std::array<Value, 4>& arguments) {
  if (name == "assume") return ir.emit(Opcode::Assume, 0, {ir.nonzero(arguments[0])}).result;
  using prove::Specification;
  const auto specify = [&](Specification what, Value operand = {}, unsigned width = 0) {
    if (role_ == Role::Host) unsupported("invariants belong in kernels");
    return ir.emit(Opcode::Invariant, what, {operand}, width).result;
  };
  if (name == "specifying") return specify(Specification::Enter, {}, 1);
  if (name == "invariant") return specify(Specification::Claim, ir.nonzero(arguments[0]));
  if (name == "each_thread") return specify(Specification::EachThread);
  if (name == "count") return specify(Specification::Count, ir.resize(ir.nonzero(arguments[0]), 64), 64);
  if (name == "all") return specify(Specification::All, ir.nonzero(arguments[0]), 1);
  const auto type = Type::named(name.substr(name.rfind('_') + 1));
  if (!type) return std::nullopt;
  if (name.starts_with("any_")) return ir.emit(Opcode::Any, type->is_float(), {}, type->width).result;
  if (name.starts_with("total_")) return specify(Specification::Total, arguments[0], type->width);
  if (name.starts_with("held_")) return specify(Specification::Read, arguments[0], type->width);
  if (name.starts_with("hold_")) return ir.emit(Opcode::Hold, 0, {arguments[0], arguments[1]}).result;
  if (!name.starts_with("contributes_")) return std::nullopt;
  const std::string opcode = "contributes." + std::string(name.substr(12, name.rfind('_') - 12)) + "." +
                             std::string(name.substr(name.rfind('_') + 1));
  const Statement statement{.name = opcode};
  Decoded decoded(statement);
  Instruction& claim =
      ir.emit(Opcode::Contribute, take_update(decoded), {arguments[0], ir.resize(arguments[1], type->width)});
  claim.operation.format = type->format;
  claim.access = {.size = uint8_t(type->width / 8), .is_float = type->is_float()};
  return Value{};
}

}  // namespace warpproof::ptx
