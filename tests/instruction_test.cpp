// Replays what a GPU returned for each instruction (record_instructions.py) against our semantics.
// Every engine shares those, so only hardware can show a mistake in them.
#include <fmt/ranges.h>

#include <fstream>
#include <sstream>

#include "tests/catch.hpp"
#include "verifier/ptx/linker.hpp"
#include "verifier/semantics/maths.hpp"

namespace warpproof {

namespace {

std::vector<uint64_t> numbers(const std::string& text, int base) {
  std::vector<uint64_t> all;
  std::istringstream in(text);
  for (std::string word; in >> word;) all.push_back(std::stoull(word, nullptr, base));
  return all;
}

Routine lowered(const std::string& text, unsigned result_width, const std::vector<uint64_t>& widths) {
  std::string loads;
  for (size_t i = 0; i < widths.size(); ++i)
    loads += fmt::format(".reg .b{0} {1}; ld.param.b{0} {1}, [in+{2}];", widths[i], "abce"[i], 8 * i);
  const ptx::Module module = ptx::parse(
      fmt::format(
          ".version 8.4 .global .b64 far; .shared .b64 near;"
          ".entry k(.param .align 8 .b8 in[32]) {{ .reg .pred p; .reg .b{0} d; {1} {2} st.global.b{0} [far], d; }}"
          ".func main() {{ .reg .b64 x; mov.b64 x, k; }}",
          result_width, loads, text),
      "form");
  return ptx::Linker(module, module, {}).link().routines.at(1);
}

// `seen` if it is within the documented error, and else the nearest float.
uint64_t approximate(MathsId function, Format format, uint64_t a, uint64_t b, uint64_t seen) {
  const Approximation allowed(function, format, a, b);
  const long double value = decode(seen, format);
  const bool within = decode(allowed[0], format) <= value && value <= decode(allowed[allowed.count() - 1], format);
  return within ? seen : allowed.nearest();
}

// The routine's last store, if each undefined value is `undefined` and each approximation is `seen`.
uint64_t result_of(const Routine& routine, const uint64_t* operands, uint64_t undefined, uint64_t seen) {
  Algebra algebra;
  std::vector<uint64_t> registers(routine.registers);
  std::map<uint64_t, uint8_t> memory;
  uint64_t last = 0;
  const auto load = [&](uint64_t pointer, unsigned size) {
    if (address::space(pointer) == Space::Parameter) return constant(operands[address::offset(pointer) / 8], 8 * size);
    uint64_t bits = 0;
    for (unsigned i = 0; i < size; ++i) bits |= uint64_t(memory[pointer + i]) << 8 * i;
    return constant(bits, 8 * size);
  };
  const auto store = [&](uint64_t pointer, Value value) {
    for (unsigned i = 0; i < value.width / 8U; ++i) memory[pointer + i] = value.bits >> 8 * i;
    last = value.bits;
  };
  for (uint32_t pc = 0; routine.code[pc].code != Opcode::Exit;) {
    const Instruction& at = routine.code[pc++];
    const auto read = [&](Value operand) {
      return operand.known() ? operand : constant(registers[operand.id], operand.width);
    };
    const Value a = read(at.operands[0]), b = read(at.operands[1]), c = read(at.operands[2]);
    uint64_t& result = registers[at.result.id];
    switch (at.code) {
      case Opcode::Compute: result = evaluate(at.operation, a.bits, b.bits, c.bits); break;
      case Opcode::Undefined: result = undefined; break;
      case Opcode::Maths: result = approximate(at.detail, at.operation.format, a.bits, b.bits, seen); break;
      case Opcode::Jump: pc = a.bits ? at.detail : pc; break;
      case Opcode::Load: result = load(a.bits, at.access.size).bits; break;
      case Opcode::Store: store(a.bits, b); break;
      case Opcode::Atomic:
        result = load(a.bits, at.access.size).bits;
        store(a.bits, updated(algebra, at.kind<Update>(), at.operation.format, load(a.bits, at.access.size), b, c));
        break;
      default: return ~seen;
    }
  }
  return last;
}

// PTX does not say which NaN an instruction returns.
bool agree(ptx::Type type, uint64_t ours, uint64_t seen) {
  if (!type.is_float()) return ours == seen;
  Algebra algebra;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    const Value a = constant(ours >> lane * type.width, type.width),
                b = constant(seen >> lane * type.width, type.width);
    if (a != b && !(algebra.is_nan(a, type.format).bits && algebra.is_nan(b, type.format).bits)) return false;
  }
  return true;
}

// The first case on which we differ from the GPU, or "".
std::string disagreement(ptx::Type type, const std::string& text, const std::vector<uint64_t>& widths,
                         const std::vector<uint64_t>& operands, const std::vector<uint64_t>& results) {
  const auto function = find_maths(text);
  const Routine routine = function ? Routine() : lowered(text, std::max(16U, type.total_width()), widths);
  for (size_t index = 0; index < results.size(); ++index) {
    const uint64_t *given = &operands.at(index * widths.size()), seen = results[index];
    const uint64_t ours =
        function ? approximate(function->function, function->format, given[0], given[widths.size() - 1], seen)
                 : result_of(routine, given, 0, seen);
    if (!agree(type, ours, seen) && (function || ours == result_of(routine, given, ~0ULL, seen)))
      return fmt::format("{} of {:x} gives {:x} on the GPU, and {:x} here", text,
                         fmt::join(given, given + widths.size(), ", "), seen, ours);
  }
  return "";
}

}  // namespace

TEST_CASE("instructions compute what a GPU computed") {
  const char* longer = std::getenv("WARPPROOF_RECORDING");
  std::ifstream recording(longer ? longer : WARPPROOF_SOURCE_DIR "/tests/recorded_instructions.txt");
  std::vector<uint64_t> widths, operands;
  unsigned forms = 0;
  std::string kind, text, values;
  REQUIRE(std::getline(recording, text));
  REQUIRE(text.starts_with("# Format 1."));
  while (std::getline(recording, kind, '\t') && std::getline(recording, text, '\t') &&
         std::getline(recording, values)) {
    if (kind == "operands") {
      widths = numbers(text, 10);
      operands = numbers(values, 16);
      continue;
    }
    ++forms;
    const std::string problem =
        disagreement(ptx::Type::named(kind).value(), text, widths, operands, numbers(values, 16));
    if (!problem.empty()) FAIL_CHECK(problem);
  }
  CHECK(forms > 800);
}

}  // namespace warpproof
