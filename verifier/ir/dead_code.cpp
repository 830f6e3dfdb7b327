#include "verifier/ir/dead_code.hpp"

#include <algorithm>
#include <utility>

#include "verifier/ir/flow.hpp"

namespace warpproof {

namespace {

constexpr unsigned max_rounds = 32;

bool has_effect(const Routine& routine, const Instruction& instruction) {
  const Value pointer = instruction.operands[0];
  switch (instruction.code) {
    case Opcode::Compute:
    case Opcode::Identify:
    case Opcode::Undefined:
    case Opcode::Maths: return false;
    case Opcode::Load: return !pointer.known() || address::space(pointer.bits) != Space::Parameter;
    case Opcode::Any: return instruction.kind<Input>() != Input::Unknowable;
    case Opcode::Forget: return routine.regions[instruction.detail].size > 0;
    default: return true;
  }
}

// The instructions that something needs: those marked, and the definitions of what they use.
class Needs {
 public:
  explicit Needs(const Routine& routine)
      : kept(routine.code.size()),
        used(routine.registers),
        code_(routine.code),
        last_definition_(routine.registers, ~0U),
        earlier_definition_(routine.code.size()) {
    for (uint32_t pc = 0; pc < code_.size(); ++pc)
      earlier_definition_[pc] = std::exchange(last_definition_[code_[pc].result.id], pc);
  }

  void mark(uint32_t first) {
    for (pending_.push_back(first); !pending_.empty();) {
      const uint32_t pc = pending_.back();
      pending_.pop_back();
      kept[pc] = true;
      for (const Value& operand : code_[pc].operands) {
        if (operand.known() || used[operand.id]) continue;
        used[operand.id] = true;
        for (uint32_t at = last_definition_[operand.id]; at != ~0U; at = earlier_definition_[at])
          pending_.push_back(at);
      }
    }
  }

  std::vector<bool> kept, used;

 private:
  const std::vector<Instruction>& code_;
  std::vector<uint32_t> last_definition_, earlier_definition_, pending_;
};

// Marks each jump whose two ways lead to different needed instructions, or round an empty loop.
bool mark_deciding_jumps(const Routine& routine, Needs& needs) {
  constexpr uint32_t unseen = ~0U, open = ~1U;
  std::vector<uint32_t> leads_to(routine.code.size(), unseen), path;
  bool marked = false;
  for (uint32_t root = routine.code.size(); root-- > 0;)
    for (path.push_back(root); !path.empty();) {
      const uint32_t pc = path.back();
      if (needs.kept[pc] || leads_to[pc] < open) {
        if (needs.kept[pc]) leads_to[pc] = pc;
        path.pop_back();
        continue;
      }
      leads_to[pc] = open;
      uint32_t common = unseen;
      bool decides = false, waits = false;
      for_each_successor(routine, pc, [&](uint32_t next) {
        if (leads_to[next] != unseen)
          decides |= leads_to[next] == open || (common != unseen && common != leads_to[next]), common = leads_to[next];
        else if (!std::exchange(waits, true)) path.push_back(next);
      });
      if (waits) continue;
      if (decides) needs.mark(pc), marked = true;
      else leads_to[pc] = common;
    }
  return marked;
}

// libcu++ asserts that a sleep fits 32 bits, and its back-off sleeps for a millisecond at most.
bool is_sleep_assertion(const Instruction& at, const std::vector<Variable>& globals) {
  constexpr std::string_view expression = "__step < numeric_limits<unsigned>::max()";
  const uint32_t text = address::object(at.operands[0].bits);
  return at.code == Opcode::Fail && at.kind<Failure>() == Failure::Assertion && text < globals.size() &&
         std::ranges::equal(globals[text].initial, expression);
}

// That assertion cannot fail, but it would keep the whole back-off alive.
void pass_sleep_assertions(Routine& routine, const std::vector<Variable>& globals) {
  std::vector<uint32_t> other_definitions(routine.registers);
  for (const Instruction& at : routine.code) ++other_definitions[at.result.id];
  const auto is_clock = [&](Value value) { return !value.known() && other_definitions[value.id] == 0; };
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc) {
    Instruction& at = routine.code[pc];
    const bool only_clocks =
        std::ranges::any_of(at.operands, is_clock) &&
        std::ranges::all_of(at.operands, [&](Value value) { return value.known() || is_clock(value); });
    if ((at.code == Opcode::Any && at.kind<Input>() == Input::Unknowable) ||
        (at.code == Opcode::Compute && only_clocks))
      --other_definitions[at.result.id];
    if (at.code != Opcode::Jump || !only_clocks) continue;
    if (is_sleep_assertion(routine.code[at.detail], globals)) at.operands[0] = truth(false);
    else if (is_sleep_assertion(routine.code[pc + 1], globals)) at.operands[0] = truth(true);
  }
}

}  // namespace

void remove_unless(Routine& routine, const std::vector<bool>& keep) {
  auto& code = routine.code;
  std::vector<uint32_t> moved_to(code.size());
  uint32_t kept = 0;
  for (uint32_t pc = 0; pc < code.size(); ++pc) {
    moved_to[pc] = kept;
    if (keep[pc]) code[kept++] = code[pc];
  }
  code.resize(kept);
  for (Instruction& instruction : code)
    if (instruction.code == Opcode::Jump) instruction.detail = moved_to[instruction.detail];
}

void remove_unused(Routine& routine) {
  Needs needs(routine);
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc)
    if (has_effect(routine, routine.code[pc])) needs.mark(pc);
  for (Instruction& instruction : routine.code)
    if (!needs.used[instruction.result.id]) instruction.result.id = 0;
  remove_unless(routine, needs.kept);
}

bool remove_idle_branches(Routine& routine, const std::vector<Variable>& globals) {
  pass_sleep_assertions(routine, globals);
  Needs needs(routine);
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc)
    if (routine.code[pc].code != Opcode::Jump && has_effect(routine, routine.code[pc])) needs.mark(pc);
  for (unsigned round = 0; mark_deciding_jumps(routine, needs); ++round)
    if (round == max_rounds) return false;
  bool removed = false;
  for (uint32_t pc = 0; pc < routine.code.size(); ++pc) {
    Instruction& jump = routine.code[pc];
    if (jump.code == Opcode::Jump && !needs.kept[pc] && !jump.operands[0].known())
      jump.operands[0] = truth(false), removed = true;
  }
  return removed;
}

}  // namespace warpproof
