#include "verifier/ir/program.hpp"

#include <algorithm>

namespace warpproof {

uint64_t Variable::initial_bits(uint64_t offset, unsigned bytes) const {
  uint64_t bits = 0;
  for (unsigned i = 0; i < bytes && offset + i < initial.size(); ++i) bits |= uint64_t(initial[offset + i]) << 8 * i;
  return bits;
}

std::string Variable::may_misalign(unsigned needed) const {
  if (needed <= alignment) return "";
  const std::string bytes = std::to_string(needed);
  return "this access is misaligned unless " + name + " starts at a multiple of " + bytes +
         ", which depends on how shared memory is laid out; declare it with __align__(" + bytes + ")";
}

Value Predicate::apply(Algebra& algebra, const std::vector<Value>& observed) const {
  std::vector<Value> registers(1 + std::max<size_t>(observed.size(), code.empty() ? 0 : code.back().result.id));
  std::ranges::copy(observed, registers.begin() + 1);
  const auto read = [&](Value operand) { return operand.known() ? operand : registers[operand.id]; };
  for (const Instruction& step : code)
    registers[step.result.id] =
        algebra.apply(step.operation, read(step.operands[0]), read(step.operands[1]), read(step.operands[2]));
  return read(result);
}

bool Predicate::holds(const std::vector<uint64_t>& observed) const {
  if (result.known()) return result.bits;
  std::vector<Value> values;
  values.reserve(observed.size());
  for (const uint64_t bits : observed) values.push_back(constant(bits, 64));
  Algebra concrete;
  return apply(concrete, values).bits;
}

std::string Program::where(uint32_t site) const {
  return files[sites[site].file].path + ":" + std::to_string(sites[site].line);
}

std::string Program::literal(uint64_t pointer) const {
  if (address::space(pointer) != Space::Global || address::object(pointer) >= globals.size()) return "";
  const std::vector<uint8_t>& bytes = globals[address::object(pointer)].initial;
  if (!address::fits(pointer, 0, bytes.size())) return "";
  const auto start = bytes.begin() + address::offset(pointer);
  return {start, std::find(start, bytes.end(), 0)};
}

}  // namespace warpproof
