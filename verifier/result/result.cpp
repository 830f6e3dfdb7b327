#include "verifier/result/result.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "verifier/support/cores.hpp"

namespace warpproof {

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view names[] = {"verified", "violated", "unknown", "error"};
  return names[unsigned(verdict)];
}

std::string_view name_of(FindingKind kind) {
  constexpr std::string_view names[] = {"assertion",          "invariant",          "data-race",
                                        "non-termination",    "out-of-bounds",      "misaligned-access",
                                        "use-after-free",     "wrong-memory-space", "uninitialized-read",
                                        "barrier-divergence", "invalid-launch",     "model-flag"};
  return names[unsigned(kind)];
}

void Result::assume(const std::string& assumption) {
  if (std::ranges::count(assumptions, assumption) == 0) assumptions.push_back(assumption);
}

bool Result::already_has(const Finding& finding) const {
  const auto lines = [&](const Finding& of) {
    std::set<std::string> all;
    for (const Annotation& place : of.places) all.insert((of.program ? of.program : program)->where(place.site));
    return all;
  };
  return std::ranges::any_of(
      findings, [&](const Finding& other) { return other.kind == finding.kind && lines(other) == lines(finding); });
}

void Result::add(Finding finding) {
  if (!already_has(finding)) findings.push_back(std::move(finding));
}

bool Result::has(FindingKind kind) const { return std::ranges::count(findings, kind, &Finding::kind) > 0; }

int Result::exit_status() const {
  if (internal_error || (hardware && hardware->contradicts_model)) return 4;
  constexpr int statuses[] = {0, 1, 3, 2};
  return statuses[unsigned(verdict)];
}

int gravest(int a, int b) {
  constexpr int gravity[] = {0, 2, 3, 1, 4};
  return gravity[a] > gravity[b] ? a : b;
}

bool has_floats(const Program& program) {
  return program.find([](const Instruction& instruction) {
    return instruction.access.is_float ||
           (instruction.code == Opcode::Compute && instruction.operation.op >= Op::FloatEqual);
  });
}

// PTX moves floats through integer registers, so the type is often unknown. Integers in tests are
// nearly always small, and small floats have large encodings.
std::string show_value(uint64_t bits, unsigned bytes, bool program_has_floats) {
  const int64_t number = to_signed(bits, bytes * 8);
  const int64_t small = bytes == 8 ? 1LL << 48 : 1 << 22;
  if (number > -small && number < small) return std::to_string(number);
  const bool pointer = bytes == 8 && address::space(bits) >= Space::Global && address::space(bits) <= Space::Code;
  if (pointer) return fmt::format("{:#x}", bits);
  return program_has_floats ? show_float(bits, bytes) : std::to_string(number);
}

std::string show_float(uint64_t bits, unsigned bytes) {
  std::string text = bytes == 4 ? fmt::format("{}", std::bit_cast<float>(uint32_t(bits)))
                                : fmt::format("{}", std::bit_cast<double>(bits));
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string show_location(const std::string& object, uint64_t object_size, int64_t offset, unsigned bytes) {
  if (offset == 0 && object_size <= bytes) return object;
  return offset % int(bytes) == 0 ? fmt::format("{}[{}]", object, offset / int(bytes))
                                  : fmt::format("{}+{}", object, offset);
}

std::string show_ordering(const Access& access) {
  constexpr std::string_view orders[] = {"", "relaxed", "acquire", "release", "acq_rel", "sc"};
  constexpr std::string_view scopes[] = {"cta", "cluster", "gpu", "sys"};
  constexpr std::string_view proxies[] = {"", "surface", "texture", "constant", "alias"};
  if (access.proxy != Proxy::Generic) return std::string(proxies[unsigned(access.proxy)]);
  if (access.is_volatile) return "volatile";
  return access.strong() ? fmt::format("{}.{}", orders[unsigned(access.order)], scopes[unsigned(access.scope)])
                         : "plain";
}

std::string show_event(const Event& event, const std::string& location, const std::string& value) {
  if (event.kind == EventKind::Barrier) return "barrier";
  if (event.kind == EventKind::Fence) return "fence " + show_ordering(event.access);
  if (event.is_initial()) return fmt::format("initially {} = {}", location, value);
  return fmt::format("{} {} = {}", event.kind == EventKind::Read ? "read" : "write", location, value);
}

std::string show_update(const std::string& location, const std::string& before, const std::string& after) {
  return before == after ? fmt::format("atomic {}: stays {}", location, before)
                         : fmt::format("atomic {}: {} -> {}", location, before, after);
}

Finding describe_race(const Witness& witness, uint32_t first, uint32_t second, const std::string& location) {
  const Event &a = witness.graph.events[first], &b = witness.graph.events[second];
  Finding race{FindingKind::DataRace, "two threads access " + location + " with nothing to order them"};
  for (const Event* event : {&a, &b})
    race.places.push_back({event->site, fmt::format("{} {} by {}", show_ordering(event->access),
                                                    event->atomic                    ? "atomic"
                                                    : event->kind == EventKind::Read ? "read"
                                                                                     : "write",
                                                    witness.threads[event->thread])});
  const Scope needed = witness.graph.threads[a.thread].shared_with(witness.graph.threads[b.thread]);
  constexpr std::string_view scopes[] = {"block", "cluster", "device", "system"};
  if (a.access.strong() && b.access.strong() && !witness.graph.in_each_others_scope(first, second)) {
    race.message = "the scope of an atomic on " + location + " is too narrow to include the other thread";
    race.help = fmt::format("these threads need {} scope", scopes[unsigned(needed)]);
  } else if (witness.threads[a.thread] == "host" || witness.threads[b.thread] == "host") {
    race.help = "a launch is asynchronous: synchronise before the host touches its memory";
  } else {
    race.help = "order the accesses with a barrier or with release and acquire, or make both atomic";
  }
  return race;
}

std::string describe_failure(const Program& program, Failure failure, uint64_t message) {
  if (failure == Failure::Trap) return "the kernel traps";
  if (failure == Failure::Undefined) return program.messages[message];
  const std::string expression = program.literal(message);
  return expression.empty() ? "an assertion fails" : "assertion `" + expression + "` fails";
}

std::string describe_wrong_space(const Instruction& access) {
  return access.access.global_only ? "this instruction can reach only global memory"
                                   : "an atomic cannot act on a local variable";
}

std::string side_violation(Side side, bool by_host, const Instruction& access) {
  const bool writes = access.code == Opcode::Store || access.code == Opcode::Atomic;
  if (side == Side::Literal && writes)
    return "is a constant, or a host variable that a kernel names, and cannot be written";
  if (access.access.copies) return "";
  if (by_host && (side == Side::Device || side == Side::Constant))
    return "is device memory, which the host can reach only through cudaMemcpy";
  if (!by_host && side == Side::Host) return "is host memory, which a kernel cannot reach";
  return !by_host && side == Side::Constant && writes ? "is constant memory, which a kernel cannot write" : "";
}

Outcome litmus_outcome(const Program& program, const std::vector<uint64_t>& observed) {
  const Litmus& litmus = program.litmus.value();
  Outcome outcome{.hit = litmus.condition.holds(observed) != (litmus.quantifier == Quantifier::Forall)};
  for (size_t i = 0; i < observed.size(); ++i) {
    if (!litmus.observed[i].shown) continue;
    const uint64_t bits = observed[i];
    const bool points = address::space(bits) == Space::Global && address::object(bits) < program.globals.size();
    outcome.values.push_back(bits);
    outcome.text.append(outcome.text.empty() ? "" : " ").append(litmus.observed[i].name).append("=");
    outcome.text.append(points ? program.globals[address::object(bits)].name : std::to_string(int64_t(bits)))
        .append(";");
  }
  return outcome;
}

void set_litmus_outcomes(const Program& program, const std::vector<std::vector<uint64_t>>& finals, Result& result) {
  constexpr size_t worth_sharing = 4096;
  Crew crew;
  const unsigned members = finals.size() < worth_sharing ? 1 : crew.recruit();
  result.outcomes.assign(finals.size(), {});
  const auto start = [&](unsigned member) { return ptrdiff_t(finals.size() * member / members); };
  const auto outcomes = result.outcomes.begin();
  crew.run([&](unsigned member) {
    std::transform(finals.begin() + start(member), finals.begin() + start(member + 1), outcomes + start(member),
                   [&](const std::vector<uint64_t>& observed) { return litmus_outcome(program, observed); });
    std::ranges::sort(outcomes + start(member), outcomes + start(member + 1), {}, &Outcome::values);
  });
  for (unsigned member = 1; member < members; ++member)
    std::ranges::inplace_merge(outcomes, outcomes + start(member), outcomes + start(member + 1), {}, &Outcome::values);
  const auto repeated = std::ranges::unique(result.outcomes, {}, &Outcome::values);
  result.outcomes.erase(repeated.begin(), repeated.end());
}

}  // namespace warpproof
