// The changes that a repair may make: another order or scope for an instruction, or a new fence.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof::repair {

// What an access or a fence promises. A weak fence is no fence, unless it is a proxy fence.
struct Strength {
  Order order = Order::Weak;
  Scope scope = Scope::Block;

  static Strength of(const Access& access) { return {access.order, access.strong() ? access.scope : Scope::Block}; }
  Strength joined(Strength other) const;
  bool covers(Strength other) const { return joined(other) == *this; }
  auto operator<=>(const Strength&) const = default;
};

// The instructions of one kind that one place in the source compiles to, or the gap beside them.
struct Slot {
  enum Position : uint8_t { Before, At, After };

  uint32_t site = 0;
  Position position = At;
  Opcode code = Opcode::Load;
  Strength written{};
  Proxy fence_proxy = Proxy::Generic;  // of the fence that a gap would hold
  bool reduction = false, is_volatile = false;

  bool is_gap() const { return position != At; }
  Strength strength() const { return is_gap() ? Strength{} : written; }
  auto operator<=>(const Slot&) const = default;
};

struct Change {
  Slot slot;
  Strength to;
};

Program apply(const Program& program, const std::vector<Change>& changes);

// Every fence, and every access that may reach another thread, in source order.
std::vector<Slot> instruction_slots(const Program& program);
// The gaps beside those accesses in which a fence could order something.
std::vector<Slot> gap_slots(const Program& program, const std::vector<Slot>& instructions);
Change fence_after(const Program& program, uint32_t site, Order order);

// What the language lets the slot become, among the scopes that tell its threads apart.
std::vector<Strength> stronger_forms(const Program& program, const Slot& slot);
// The same for lesser orders, the weakest first.
std::vector<Strength> weaker_forms(const Program& program, const Slot& slot);
unsigned cost_of(const Change& change);

Dialect dialect_of(const Program& program);

}  // namespace warpproof::repair
