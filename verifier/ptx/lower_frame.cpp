// The compiler puts all of a function's local variables in one array. In unoptimised code, each gets
// a region of its own here, so that a stray index is out of bounds and not inside a neighbour.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

bool is_stack_pointer(std::string_view name) { return name == "%SP" || name == "%SPL"; }

// Such code takes the address of a whole variable, and adds the offset of a member afterwards.
bool takes_address(const Statement& statement) {
  return statement.name == "add.u64" && statement.operands.size() == 3 &&
         is_stack_pointer(statement.operands[1].name) && statement.operands[2].kind == Operand::Integer;
}

}  // namespace

Value Lowering::lay_out_local(const Declaration& declared) {
  Frame& frame = frames_.back();
  const bool is_frame = module_.debug && declared.name.starts_with("__local_depot");
  std::set<uint64_t> starts{0};
  if (is_frame) {
    for (auto [named, end] = module_.frame_offsets.equal_range(declared.name); named != end; ++named)
      starts.insert(named->second);
    for_each_statement(frame.function->body, [&](const Statement& statement) {
      if (takes_address(statement)) starts.insert(statement.operands[2].number);
    });
    starts.erase(starts.upper_bound(declared.size()), starts.end());
  }
  std::map<uint64_t, Value> variables;
  for (const uint64_t start : starts) {
    const auto next = starts.upper_bound(start);
    variables[start] = new_region((next == starts.end() ? declared.size() : *next) - start);
    frame.regions.push_back(top_region_);
  }
  if (is_frame) frame.variables = variables;
  return variables.at(0);
}

std::optional<Value> Lowering::in_frame(std::string_view base, uint64_t offset) const {
  const auto& variables = frames_.back().variables;
  if (variables.empty() || !is_stack_pointer(base)) return std::nullopt;
  const auto& [start, variable] = *std::prev(variables.upper_bound(offset));
  return constant(variable.bits + offset - start, 64);
}

bool Lowering::lower_frame_address(const Statement& statement) {
  if (!takes_address(statement)) return false;
  const auto variable = in_frame(statement.operands[1].name, statement.operands[2].number);
  if (variable) write(statement.operands[0], *variable);
  return variable.has_value();
}

}  // namespace warpproof::ptx
