#include "verifier/repair/changes.hpp"

#include <algorithm>
#include <set>

namespace warpproof::repair {

namespace {

// docs/explain.md states these.
constexpr unsigned order_costs[] = {0, 4, 6, 6, 8, 10}, new_fence_cost = 2;

std::optional<Slot> slot_of(const Instruction& instruction) {
  if (!instruction.accesses_memory() && instruction.code != Opcode::Fence) return std::nullopt;
  const Value pointer = instruction.operands[0];
  const bool is_private = instruction.accesses_memory() && pointer.known() &&
                          (address::on_stack(pointer.bits) || address::space(pointer.bits) == Space::Parameter);
  if (is_private || instruction.access.copies) return std::nullopt;
  const Access& access = instruction.access;
  return Slot{instruction.site, Slot::At,         instruction.code,  Strength::of(access),
              access.proxy,     access.reduction, access.is_volatile};
}

bool borders(const Slot& gap, const Slot& instruction) {
  return gap.site == instruction.site && gap.code == instruction.code && gap.written == instruction.written;
}

void change_routine(Routine& routine, const std::vector<Change>& changes) {
  std::vector<Instruction> code;
  std::vector<uint32_t> moved;
  for (Instruction instruction : routine.code) {
    moved.push_back(code.size());
    const auto slot = slot_of(instruction);
    const auto add_fences = [&](Slot::Position position) {
      for (const auto& [gap, to] : changes)
        if (slot && gap.position == position && borders(gap, *slot))
          code.push_back(
              {.code = Opcode::Fence,
               .access = {gap.fence_proxy == Proxy::Generic ? to.order : Order::Weak, to.scope, gap.fence_proxy},
               .site = instruction.site});
    };
    add_fences(Slot::Before);
    const auto change = std::ranges::find_if(changes, [&](const Change& at) { return at.slot == slot; });
    if (change != changes.end()) {
      Access& access = instruction.access;
      access.order = change->to.order;
      access.scope = change->to.scope;
      access.is_volatile = false;
      if (access.failure != Order::Weak)
        access.failure = access.order == Order::Sequential ? access.order
                         : acquires(access.order)          ? Order::Acquire
                                                           : Order::Relaxed;
    }
    if (change == changes.end() || change->to.order != Order::Weak) code.push_back(instruction);
    add_fences(Slot::After);
  }
  moved.push_back(code.size());
  for (Instruction& instruction : code)
    if (instruction.code == Opcode::Jump) instruction.detail = moved[instruction.detail];
  routine.code = std::move(code);
}

std::set<Scope> telling_scopes(const Program& program) {
  std::set<Scope> scopes;
  if (program.litmus) {
    for (const Placement& a : program.litmus->threads)
      for (const Placement& b : program.litmus->threads)
        if (&a != &b) scopes.insert(a.shared_with(b));
    return scopes.empty() ? std::set{Scope::Block} : scopes;
  }
  // A narrower scope may do for the launch that was checked, and break with the next.
  scopes = {Scope::Gpu};
  if (std::ranges::any_of(program.routines[0].code, [](const Instruction& at) { return at.access.strong(); }))
    scopes.insert(Scope::System);
  return scopes;
}

std::vector<Order> orders_for(const Program& program, const Slot& slot) {
  using enum Order;
  const Dialect dialect = dialect_of(program);
  const bool is_fence = slot.is_gap() || slot.code == Opcode::Fence;
  if (slot.fence_proxy != Proxy::Generic) return slot.is_gap() ? std::vector{Relaxed} : std::vector<Order>{};
  if (dialect == Dialect::X86) return is_fence ? std::vector{Sequential} : std::vector<Order>{};
  std::vector<Order> orders = is_fence && dialect == Dialect::C ? std::vector{Acquire, Release, AcquireRelease}
                              : is_fence                        ? std::vector{AcquireRelease}
                              : slot.code == Opcode::Load       ? std::vector{Relaxed, Acquire}
                              : slot.code == Opcode::Store || slot.reduction
                                  ? std::vector{Relaxed, Release}
                                  : std::vector{Relaxed, Acquire, Release, AcquireRelease};
  if (is_fence || dialect == Dialect::C) orders.push_back(Sequential);
  return orders;
}

}  // namespace

Dialect dialect_of(const Program& program) { return program.litmus ? program.litmus->dialect : Dialect::Ptx; }

Strength Strength::joined(Strength other) const {
  const auto [low, high] = std::minmax(order, other.order);
  return {low == Order::Acquire && high == Order::Release ? Order::AcquireRelease : high, std::max(scope, other.scope)};
}

Program apply(const Program& program, const std::vector<Change>& changes) {
  Program changed = program;
  for (Routine& routine : changed.routines) change_routine(routine, changes);
  return changed;
}

std::vector<Slot> instruction_slots(const Program& program) {
  std::set<Slot> found;
  for (size_t routine = program.litmus ? 0 : 1; routine < program.routines.size(); ++routine)
    for (const Instruction& instruction : program.routines[routine].code)
      if (const auto slot = slot_of(instruction)) found.insert(*slot);
  std::vector<Slot> slots(found.begin(), found.end());
  std::ranges::stable_sort(slots, {}, [&](const Slot& slot) {
    const Site& site = program.sites[slot.site];
    return std::tuple(site.file, site.line, site.column);
  });
  return slots;
}

std::vector<Slot> gap_slots(const Program& program, const std::vector<Slot>& instructions) {
  const auto uses = [&](Proxy proxy) {
    return proxy == Proxy::Generic || program.find([&](const Instruction& at) {
      return at.accesses_memory() && (proxy == Proxy::Alias ? at.access.alias != 0 : at.access.proxy == proxy);
    });
  };
  // A fence at the end of a litmus thread orders nothing.
  const auto ends_thread = [&](const Slot& slot) {
    return program.litmus && std::ranges::any_of(program.routines, [&](const Routine& thread) {
             const auto last = std::find_if(thread.code.rbegin(), thread.code.rend(), [](const Instruction& at) {
               return at.accesses_memory() || at.code == Opcode::Jump || at.code == Opcode::Barrier;
             });
             return last != thread.code.rend() && last->site == slot.site;
           });
  };
  std::vector<Slot> gaps;
  for (Slot slot : instructions) {
    if (slot.code == Opcode::Fence || ends_thread(slot)) continue;
    // In the order in which a value passes from one proxy to another.
    for (const Proxy proxy : {Proxy::Surface, Proxy::Generic, Proxy::Alias, Proxy::Texture, Proxy::Constant})
      for (const Slot::Position position : {Slot::Before, Slot::After}) {
        if (!uses(proxy) || (position == Slot::Before && (program.litmus || slot.code == Opcode::Load))) continue;
        slot.position = position;
        slot.fence_proxy = proxy;
        gaps.push_back(slot);
      }
  }
  return gaps;
}

Change fence_after(const Program& program, uint32_t site, Order order) {
  Slot slot = slot_of(*program.find([&](const Instruction& at) { return at.site == site && slot_of(at); })).value();
  slot.position = Slot::After;
  slot.fence_proxy = Proxy::Generic;
  return {slot, {order, Scope::System}};
}

std::vector<Strength> stronger_forms(const Program& program, const Slot& slot) {
  std::set<Scope> scopes = dialect_of(program) == Dialect::Ptx ? telling_scopes(program) : std::set{Scope::System};
  if (slot.is_gap() && slot.fence_proxy != Proxy::Generic) scopes = {Scope::Block};
  Strength now = slot.strength();
  // Volatile is system-wide only because it has no way to say less.
  if (slot.is_volatile) now.scope = std::min(now.scope, *scopes.rbegin());
  if (now.order != Order::Weak) scopes.insert(now.scope);
  std::vector<Strength> forms;
  for (const Order order : orders_for(program, slot))
    for (const Scope scope : scopes)
      if (const Strength form{order, scope}; form.covers(now) && form != now) forms.push_back(form);
  return forms;
}

std::vector<Strength> weaker_forms(const Program& program, const Slot& slot) {
  std::vector<Strength> forms;
  if (slot.code == Opcode::Fence) forms.emplace_back();
  for (const Order order : orders_for(program, slot))
    if (const Strength form{order, slot.written.scope}; slot.written.covers(form) && form != slot.written)
      forms.push_back(form);
  return forms;
}

unsigned cost_of(const Change& change) {
  const Strength from = change.slot.strength();
  return order_costs[unsigned(change.to.order)] - order_costs[unsigned(from.order)] +
         unsigned(std::max(change.to.scope, from.scope)) - unsigned(from.scope) +
         (change.slot.is_gap() ? new_fence_cost : 0);
}

}  // namespace warpproof::repair
