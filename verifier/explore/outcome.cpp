#include "verifier/explore/outcome.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

namespace warpproof::explore {

namespace {

constexpr uint64_t max_shown_words = 8;
constexpr size_t max_shown_objects = 6, max_shown_text = 160;
enum Ending : uint8_t { Success, HostFailure, KernelFailure };

// Undefined bytes count as zeros, which is how the GPU runner starts them.
Fingerprint defined_content(const Object& object) {
  Fingerprint sum;
  for (uint64_t offset = 0; offset < std::min(object.size, object.bytes.extent()); offset += 8)
    if (const Word word = object.bytes.load(offset, 8); word.bits & ~word.poison)
      sum += fingerprint(offset, word.bits & ~word.poison);
  return sum;
}

std::string show_object(const Object& object, bool floats, unsigned word) {
  if (object.size % word != 0) word = object.size % 4 == 0 ? 4 : 1;
  std::vector<std::string> words;
  for (uint64_t offset = 0; offset < std::min(object.size, max_shown_words * word); offset += word) {
    const Word value = object.bytes.load(offset, word);
    words.push_back(value.poison ? "?" : show_value(value.bits, word, floats));
  }
  if (object.size > max_shown_words * word) words.emplace_back("...");
  return words.size() == 1 ? words[0] : fmt::format("[{}]", fmt::join(words, " "));
}

// Memory has no types, so this goes by what the kernels store.
unsigned usual_word(const Program& program) {
  const auto stores = [&](unsigned size) {
    return std::any_of(program.routines.begin() + 1, program.routines.end(), [&](const Routine& kernel) {
      return std::ranges::any_of(kernel.code, [&](const Instruction& at) {
        return at.accesses_memory() && at.code != Opcode::Load && at.access.size == size && !at.access.copies &&
               !(at.operands[0].known() && address::on_stack(at.operands[0].bits));
      });
    });
  };
  return stores(8) && !stores(4) ? 8 : 4;
}

}  // namespace

std::string global_name(const Program& program, const Memory& memory, uint32_t object) {
  return object < program.globals.size() ? program.globals[object].name
                                         : allocation_name(program, memory.globals[object]->site);
}

Outcome kernel_failure_outcome() { return {"a kernel fails", {KernelFailure}, true}; }

Outcome program_outcome(const Program& program, const State& state, const std::vector<bool>& changed) {
  const Memory& memory = *state.memory;
  const bool failed = state.is(host_thread, Status::Failed), floats = has_floats(program);
  const unsigned word = usual_word(program);
  Fingerprint content = fingerprint_all(state.around->printed);
  std::vector<std::string> parts;
  for (uint32_t index = 0; index < memory.globals.size(); ++index) {
    const Object& object = *memory.globals[index];
    if (object.side == Side::Host || object.side == Side::Literal) continue;
    const Fingerprint own = defined_content(object);
    if (own != Fingerprint{}) content += fingerprint(index, own.low, own.high);
    if (index < changed.size() && changed[index] && parts.size() < max_shown_objects)
      parts.push_back(global_name(program, memory, index) + "=" + show_object(object, floats, word) + ";");
  }
  std::string printed = fmt::format("{}{}", fmt::join(state.around->printed_by_kernels, ""), state.around->printed);
  if (printed.size() > max_shown_text)
    printed = printed.substr(0, printed.find_last_of(" \n", max_shown_text)).substr(0, max_shown_text) + "...";
  if (!printed.empty()) parts.push_back("prints \"" + boost::replace_all_copy(printed, "\n", "\\n") + "\"");
  if (failed) parts.emplace_back("fails");
  return {parts.empty() ? "ends" : fmt::format("{}", fmt::join(parts, " ")),
          {failed ? HostFailure : Success, content.low, content.high},
          failed};
}

}  // namespace warpproof::explore
