// Special registers, derived from the few that the IR has.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

using Triple = std::array<Value, 3>;

Value linear(Algebra& ir, const Triple& at, const Triple& extent) {
  const Value row = ir.add(at[1], ir.binary(Op::Mul, at[2], extent[1]));
  return ir.add(at[0], ir.binary(Op::Mul, row, extent[0]));
}

Triple axes(const Lowering& lowering, Special x) {
  const auto axis = [&](unsigned index) { return lowering.special(Special(unsigned(x) + index)); };
  return {axis(0), axis(1), axis(2)};
}

Triple per_cluster(Lowering& lowering, Op op, Special x) {
  Triple values = axes(lowering, x);
  for (unsigned axis = 0; axis < 3; ++axis)
    values[axis] = lowering.ir.binary(op, values[axis], axes(lowering, Special::ClusterSizeX)[axis]);
  return values;
}

std::optional<Triple> vector_register(Lowering& lowering, std::string_view name) {
  if (name == "%tid") return axes(lowering, Special::ThreadX);
  if (name == "%ntid") return axes(lowering, Special::BlockSizeX);
  if (name == "%ctaid") return axes(lowering, Special::BlockX);
  if (name == "%nctaid") return axes(lowering, Special::GridSizeX);
  if (name == "%cluster_nctaid") return axes(lowering, Special::ClusterSizeX);
  if (name == "%cluster_ctaid") return per_cluster(lowering, Op::RemUnsigned, Special::BlockX);
  if (name == "%clusterid") return per_cluster(lowering, Op::DivUnsigned, Special::BlockX);
  if (name == "%nclusterid") return per_cluster(lowering, Op::DivUnsigned, Special::GridSizeX);
  return std::nullopt;
}

std::optional<Value> lane_mask(Algebra& ir, Value lane, std::string_view relation) {
  const Value own = ir.binary(Op::ShiftLeft, constant(1, 32), lane), below = ir.add(own, ~0ULL);
  if (relation == "eq") return own;
  if (relation == "lt") return below;
  if (relation == "le") return ir.either(below, own);
  if (relation == "ge") return ir.invert(below);
  if (relation == "gt") return ir.invert(ir.either(below, own));
  return std::nullopt;
}

}  // namespace

Value Lowering::thread_in_block() {
  return linear(ir, axes(*this, Special::ThreadX), axes(*this, Special::BlockSizeX));
}

Value Lowering::lane() { return ir.binary(Op::And, thread_in_block(), 31); }

Value Lowering::cluster_rank() {
  return linear(ir, per_cluster(*this, Op::RemUnsigned, Special::BlockX), axes(*this, Special::ClusterSizeX));
}

// An example's clock leaps by odd steps, or crawls by even ones.
Value Lowering::clock() {
  const auto example = linker_.example();
  if (!example || !example->clocks) return ir.emit(Opcode::Any, Input::Unknowable, {}, 64).result;
  ir.assign(time_, ir.add(time_, example->gpu == 0 ? (1ULL << 28) + 1 : 2));
  return ir.copy(time_);
}

// What differs between GPUs or between runs, and never leaves its bounds.
Value Lowering::property(Value low, Value high, std::array<Value, 2> examples) {
  if (const auto example = linker_.example()) return examples[example->gpu];
  return ir.emit(Opcode::Any, Input::Unknowable, {low, high}, low.width).result;
}

std::optional<Value> Lowering::special_register(std::string_view name) {
  if (name == "WARP_SZ") return constant(32, 32);
  if (!name.starts_with('%')) return std::nullopt;
  if (name.size() > 2 && name[name.size() - 2] == '.' && name.back() >= 'x' && name.back() <= 'z')
    if (const auto values = vector_register(*this, name.substr(0, name.size() - 2)))
      return (*values)[name.back() - 'x'];
  if (name == "%laneid") return lane();
  if (name.starts_with("%lanemask_")) return lane_mask(ir, lane(), name.substr(10));
  if (name == "%cluster_ctarank") return cluster_rank();
  if (name == "%cluster_nctarank") {
    const Triple size = axes(*this, Special::ClusterSizeX);
    return ir.binary(Op::Mul, size[0], ir.binary(Op::Mul, size[1], size[2]));
  }
  if (name == "%dynamic_smem_size") return special(Special::DynamicSharedBytes);
  if (name == "%reserved_smem_offset_1") return constant(linker_.reserved_shared_memory(), 32);
  if (name == "%envreg1") return ir.extract(special(Special::GridWorkspace), 32, 32);
  if (name == "%envreg2") return ir.extract(special(Special::GridWorkspace), 0, 32);
  if (name == "%clock" || name == "%clock64" || name == "%globaltimer") return clock();
  if (name != "%smid" && name != "%warpid") return std::nullopt;
  const Value slot = name == "%smid" ? ir.binary(Op::And, special(Special::BlockX), 63)
                                     : ir.binary(Op::ShiftRightUnsigned, thread_in_block(), 5);
  return property(constant(0, 32), constant(UINT16_MAX, 32), {slot, ir.add(slot, 1)});
}

}  // namespace warpproof::ptx
