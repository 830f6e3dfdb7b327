#include "kernels/runner/litmus_kernel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "verifier/ir/flow.hpp"
#include "verifier/support/errors.hpp"

namespace warpproof::runner {

namespace {

constexpr size_t max_locations = 64, max_barriers = 15, max_ranks = 8;
constexpr unsigned first_with_clusters = 90;

// Numbers keys from 0 in order of appearance.
template <class Key>
uint32_t number(std::map<Key, uint32_t>& numbers, const Key& key) {
  return numbers.try_emplace(key, numbers.size()).first->second;
}

uint64_t initial_value(const Variable& location) {
  uint64_t value = 0;
  for (size_t i = 0; i < std::min(location.initial.size(), sizeof value); ++i)
    value |= uint64_t(location.initial[i]) << 8 * i;
  return value;
}

// Values have 64 bits in the model. Half the memory traffic is enough if none can outgrow 32.
bool fits_32_bits(const Program& program) {
  constexpr int64_t small = 1 << 15;
  constexpr unsigned max_doublings = 15;
  const auto is_small = [](uint64_t bits) { return int64_t(bits) > -small && int64_t(bits) < small; };
  unsigned doublings = 0;
  for (const Routine& routine : program.routines) {
    const unsigned repeats = has_loop(routine) ? max_doublings + 1 : 1;
    for (const Instruction& instruction : routine.code) {
      const Op op = instruction.code == Opcode::Compute ? instruction.operation.op : Op::Resize;
      const bool adds = instruction.code == Opcode::Atomic && instruction.kind<Update>() == Update::Add;
      if (adds || op == Op::Add || op == Op::Sub) doublings += repeats;
      if (op == Op::Mul || (instruction.accesses_memory() && !instruction.operands[0].known())) return false;
      for (size_t i = instruction.accesses_memory(); i < instruction.operands.size(); ++i)
        if (instruction.operands[i].known() && !is_small(instruction.operands[i].bits)) return false;
    }
  }
  return doublings <= max_doublings && std::ranges::all_of(program.globals, is_small, initial_value);
}

class Writer {
 public:
  Writer(const Program& program, bool terminates, unsigned architecture)
      : program_(program),
        litmus_(program.litmus.value()),
        terminates_(terminates),
        architecture_(architecture),
        bits_(fits_32_bits(program) ? 32 : 64) {}

  LitmusKernel write() && {
    if (litmus_.dialect == Dialect::X86) throw Undecided("an x86 test has no GPU form");
    if (program_.globals.size() > max_locations) throw Undecided("a GPU run has a limit of 64 locations");
    kernel_.locations = std::max<size_t>(1, program_.globals.size());
    kernel_.values = litmus_.observed.size();
    kernel_.word_bytes = bits_ / 8;
    seat_threads();
    std::string roles;
    for (role_ = 0; role_ < program_.routines.size(); ++role_) roles += role();
    if (kernel_.has_barriers) require_safe_barriers();
    kernel_.source = fmt::format(
        "#include \"kernels/device/litmus.h\"\n\nnamespace warpproof::device {{\n\n{}\n"
        "inline bool play(u32 role, Word* const* at, Word* seen) {{\n{}  return true;\n}}\n\n}}\n\n"
        "#include \"kernels/device/litmus.cuh\"\n",
        tables(), roles);
    return std::move(kernel_);
  }

 private:
  void seat_threads() {
    std::map<uint32_t, uint32_t> clusters, warps, lanes;
    std::map<uint32_t, std::map<uint32_t, uint32_t>> ranks;
    device::Seat& extent = kernel_.extent;
    for (const Placement& place : litmus_.threads) {
      if (place.gpu != litmus_.threads[0].gpu) throw Undecided("the test needs two GPUs");
      const device::Seat seat{number(clusters, place.cluster), number(ranks[place.cluster], place.block),
                              number(warps, place.warp), lanes[place.warp]++};
      kernel_.seats.push_back(seat);
      extent = {uint32_t(clusters.size()), std::max(extent.rank, seat.rank + 1), uint32_t(warps.size()),
                std::max(extent.lane, std::bit_ceil(seat.lane + 1))};
    }
    if (extent.warp > device::max_warps || extent.lane > device::warp_size || extent.rank > max_ranks)
      throw Undecided("a GPU run has limits of 32 warps, 32 threads in a warp and 8 blocks in a cluster");
    if (extent.rank > 1) require_hopper("clusters");
  }

  void require_hopper(std::string_view feature) const {
    if (architecture_ < first_with_clusters) throw Undecided(fmt::format("{} need sm_90 or later", feature));
  }

  // No budget can end a wait at a barrier, so every participant must be sure to arrive.
  void require_safe_barriers() const {
    if (!terminates_ || program_.has(Opcode::Jump) || can_abandon_)
      throw Undecided("a thread might never reach a barrier, which would hang the GPU");
    if (kernel_.extent.lane > 1) throw Undecided("a hardware barrier counts warps, and these threads share one");
  }

  std::string tables() const {
    std::vector<std::string> seats, initial;
    std::vector<size_t> owners;
    for (const auto& [cluster, rank, warp, lane] : kernel_.seats)
      seats.push_back(fmt::format("{{{}, {}, {}, {}}}", cluster, rank, warp, lane));
    for (const Variable& location : program_.globals) initial.push_back(text(constant(initial_value(location), 64)));
    for (const Observed& observed : litmus_.observed)
      owners.push_back(observed.thread.value_or(seats.size() + observed.index));
    const auto& [clusters, ranks, warps, lanes] = kernel_.extent;
    return fmt::format(
        "using Word = {};\nusing Bits = u{};\nconstexpr Seat test{{{}, {}, {}, {}}};\n"
        "constexpr u32 roles = {}, locations = {}, values = {};\n"
        "constexpr bool has_barriers = {}, can_abandon = {};\nconstexpr Seat seats[] = {{{}}};\n"
        "constexpr u64 touched[] = {{{}ULL}};\nconstexpr Word initial[locations] = {{{}}};\n"
        "// The role that holds each observed value, or `roles` plus its location.\n"
        "constexpr u32 owner[values + 1] = {{{}}};\n",
        bits_ == 32 ? "int" : "long long", bits_, clusters, ranks, warps, lanes, seats.size(), kernel_.locations,
        kernel_.values, kernel_.has_barriers, can_abandon_, fmt::join(seats, ", "), fmt::join(touched_, "ULL, "),
        fmt::join(initial, ", "), fmt::join(owners, ", "));
  }

  std::string role() {
    const Routine& routine = program_.routines[role_];
    touched_.push_back(0);
    kernel_.instructions.emplace_back();
    kernel_.outline += fmt::format("|{}.{}", kernel_.seats[role_].cluster, kernel_.seats[role_].rank);
    std::set<uint32_t> targets;
    for (const Instruction& instruction : routine.code)
      if (instruction.code == Opcode::Jump) targets.insert(instruction.detail);
    std::string code = fmt::format("  if (role == {}) {{\n    u32 turns = 0;\n    Word* target", role_);
    for (uint32_t reg = 1; reg < routine.registers; ++reg)
      code += fmt::format("{}r{} = 0", reg == 1 ? ";\n    Word " : ", ", reg);
    code += ";\n";
    for (uint32_t pc = 0; pc < routine.code.size(); ++pc) {
      if (targets.contains(pc)) code += fmt::format("  at_{}_{}:\n", role_, pc);
      code += fmt::format("    {}\n", statement(routine.code[pc], pc));
    }
    return code + "  }\n";
  }

  static std::string text(Value value) {
    return value.known() ? fmt::format("Word({:#x}ULL)", value.bits) : fmt::format("r{}", value.id);
  }

  std::string statement(const Instruction& instruction, uint32_t pc) {
    switch (instruction.code) {
      case Opcode::Compute: return fmt::format("{} = {};", text(instruction.result), expression(instruction));
      case Opcode::Load:
      case Opcode::Store:
      case Opcode::Atomic: return access(instruction);
      case Opcode::Fence: return fence(instruction.access);
      case Opcode::Barrier: return barrier(instruction);
      case Opcode::Jump: return jump(instruction, pc);
      case Opcode::Exit: return ending();
      default: throw Undecided(program_.where(instruction.site) + ": this has no GPU form");
    }
  }

  std::string expression(const Instruction& instruction) const {
    static const std::map<Op, std::string_view> forms{
        {Op::Resize, "{0}"},
        {Op::Add, "Bits({0}) + {1}"},
        {Op::Sub, "Bits({0}) - {1}"},
        {Op::Mul, "Bits({0}) * {1}"},
        {Op::DivSigned, "{1} == 0 ? ({0} < 0 ? 1 : -1) : {1} == -1 ? -Bits({0}) : {0} / {1}"},
        {Op::RemSigned, "{1} == 0 ? {0} : {1} == -1 ? 0 : {0} % {1}"},
        {Op::And, "{0} & {1}"},
        {Op::Or, "{0} | {1}"},
        {Op::Xor, "{0} ^ {1}"},
        {Op::Equal, "{0} == {1}"},
        {Op::LessUnsigned, "Bits({0}) < Bits({1})"},
        {Op::LessSigned, "{0} < {1}"},
        {Op::Select, "{0} ? {1} : {2}"}};
    const Operation operation = instruction.operation;
    const auto form = forms.find(operation.op);
    if (form == forms.end() || (operation.width != 1 && operation.width != 64))
      throw Undecided(program_.where(instruction.site) + ": this operation has no GPU form");
    const auto& operands = instruction.operands;
    const std::string value =
        fmt::format(fmt::runtime(form->second), text(operands[0]), text(operands[1]), text(operands[2]));
    return operation.width == 1 ? "(" + value + ") & 1" : value;
  }

  std::string jump(const Instruction& instruction, uint32_t pc) {
    const bool repeats = instruction.detail <= pc;
    kernel_.has_loops |= repeats;
    can_abandon_ |= repeats;
    return fmt::format("if ({}) {{ {}goto at_{}_{}; }}", text(instruction.operands[0]),
                       repeats ? "if (++turns == litmus_loop_budget) return false; " : "", role_, instruction.detail);
  }

  std::string ending() const {
    std::string code;
    for (size_t i = 0; i < litmus_.observed.size(); ++i)
      if (litmus_.observed[i].thread == role_) code += fmt::format("seen[{}] = r{}; ", i, litmus_.observed[i].index);
    return code + "return true;";
  }

  std::string assembly(const std::string& opcode, std::string_view operands = "", std::string_view bindings = ":") {
    kernel_.instructions.back() += opcode + ";";
    return fmt::format(R"(asm volatile("{}{};" : {} : "memory"); )", opcode, operands, bindings);
  }

  std::string scope(const Access& access) const {
    constexpr std::string_view names[] = {"cta", "cluster", "gpu", "sys"};
    if (access.scope == Scope::Cluster) require_hopper("clusters");
    return std::string(names[unsigned(access.scope)]);
  }

  static std::string order_name(Order order) {
    constexpr std::string_view names[] = {"weak", "relaxed", "acquire", "release", "acq_rel", "sc"};
    return std::string(names[unsigned(order)]);
  }

  std::string fence(const Access& access) {
    if (access.proxy != Proxy::Generic) throw Undecided("these proxy fences exist in the model, but not in PTX");
    if (access.order <= Order::Relaxed) return ";";
    const bool one_way = access.order < Order::AcquireRelease;
    if (one_way && litmus_.dialect == Dialect::Ptx) require_hopper("one-way fences");
    const Order order = one_way && litmus_.dialect == Dialect::C ? Order::AcquireRelease : access.order;
    return assembly("fence." + order_name(order) + "." + scope(access));
  }

  // C's orders are mapped as libcu++ maps them.
  static Order hardware_order(const Instruction& instruction) {
    const Access& access = instruction.access;
    const bool sequential = access.order == Order::Sequential || access.failure == Order::Sequential;
    const bool acquiring = instruction.code != Opcode::Store && (acquires(access.order) || acquires(access.failure));
    const bool releasing = instruction.code != Opcode::Load && releases(access.order) && !sequential;
    if (acquiring) return releasing ? Order::AcquireRelease : Order::Acquire;
    return releasing ? Order::Release : std::min(access.order, Order::Relaxed);
  }

  // Pointers keep the model's values, so that outcomes which hold them read the same.
  std::string locate(Value pointer) {
    std::string code = "target = ";
    for (uint32_t location = 0; location < program_.globals.size(); ++location) {
      const uint64_t start = address::of(Space::Global, location);
      if (pointer.known() && pointer.bits != start) continue;
      touched_.back() |= 1ULL << location;
      kernel_.outline += std::to_string(location);
      if (pointer.known()) return fmt::format("target = at[{}]; ", location);
      code += fmt::format("{} == {:#x} ? at[{}] : ", text(pointer), start, location);
    }
    can_abandon_ = true;
    return code + "nullptr; if (!target) return false; ";
  }

  std::string access(const Instruction& instruction) {
    const Access& access = instruction.access;
    if (access.proxy != Proxy::Generic || access.alias)
      throw Undecided("aliases and surface, texture and constant accesses have no GPU form here");
    kernel_.outline += instruction.code == Opcode::Load ? 'R' : instruction.code == Opcode::Store ? 'W' : 'U';
    std::string code = locate(instruction.operands[0]);
    if (access.order == Order::Sequential || access.failure == Order::Sequential)
      code += fence({.order = Order::Sequential, .scope = access.scope});
    const Order order = hardware_order(instruction);
    const std::string ordering = access.is_volatile     ? ".volatile.global"
                                 : order == Order::Weak ? ".weak.global"
                                                        : "." + order_name(order) + "." + scope(access) + ".global";
    const char kind = bits_ == 32 ? 'r' : 'l';
    const std::string type = fmt::format(".b{}", bits_),
                      output = fmt::format(R"("={}"({}))", kind, text(instruction.result));
    const auto input = [&](size_t i) { return fmt::format(R"(, "{}"({}))", kind, text(instruction.operands[i])); };
    const std::string target = R"( : "l"(target))";
    if (instruction.code == Opcode::Load) return code + assembly("ld" + ordering + type, " %0, [%1]", output + target);
    if (instruction.code == Opcode::Store)
      return code + assembly("st" + ordering + type, " [%0], %1", target + input(1));

    constexpr std::string_view updates[] = {"exch.b", "cas.b", "add.u", "and.b", "or.b",
                                            "xor.b",  "min.s", "min.u", "max.s", "max.u"};
    const auto update = instruction.kind<Update>();
    if (update > Update::MaxUnsigned) throw Undecided(program_.where(instruction.site) + ": this has no GPU form");
    const std::string suffix = fmt::format("{}.{}{}", ordering, updates[unsigned(update)], bits_);
    if (access.reduction && (acquires(order) || update < Update::Add))
      throw Undecided("PTX has no `red` that acquires, exchanges or compares");
    if (access.reduction) return code + assembly("red" + suffix, " [%0], %1", target + input(1));
    if (update != Update::CompareAndSwap)
      return code + assembly("atom" + suffix, " %0, [%1], %2", output + target + input(1));
    return code + assembly("atom" + suffix, " %0, [%1], %2, %3", output + target + input(1) + input(2));
  }

  std::string barrier(const Instruction& instruction) {
    const uint32_t block = litmus_.threads[role_].block;
    const Value tag = instruction.operands[1];
    unsigned participants = 0;
    for (uint32_t other = 0; other < litmus_.threads.size(); ++other) {
      if (litmus_.threads[other].block != block) continue;
      unsigned uses = 0;
      for (const Instruction& met : program_.routines[other].code) {
        if (met.code != Opcode::Barrier || met.operands[1] != tag) continue;
        if (++uses > 1 || !met.operands[0].known() || met.operands[0] != instruction.operands[0])
          throw Undecided("a barrier that repeats, or whose number varies, might hang the GPU");
      }
      participants += uses;
    }
    const uint32_t id = 1 + number(barriers_, std::pair(block, tag.bits));
    if (id > max_barriers) throw Undecided("a GPU run has a limit of 15 barriers");
    kernel_.has_barriers = true;
    return assembly(instruction.kind<BarrierKind>() == BarrierKind::TaggedArrive ? "barrier.arrive" : "barrier.sync",
                    fmt::format(" {}, {}", id, participants * device::warp_size));
  }

  const Program& program_;
  const Litmus& litmus_;
  bool terminates_;
  unsigned architecture_, bits_;
  LitmusKernel kernel_;
  uint32_t role_ = 0;
  bool can_abandon_ = false;
  std::vector<uint64_t> touched_;
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> barriers_;
};

}  // namespace

LitmusKernel write_litmus_kernel(const Program& program, bool terminates, unsigned architecture) {
  return Writer(program, terminates, architecture).write();
}

}  // namespace warpproof::runner
