// Finds the locations. A slot gets a variable of its own only if no term over the other slots'
// variables gives its value on every arrival, so `seen + value` stays `seen + value`.
#include "verifier/prove/system.hpp"

#include <fmt/format.h>

#include "verifier/prove/stepper.hpp"

namespace warpproof::prove {

namespace {

// An instruction has one location for each set of constants that threads bring, up to this many.
constexpr size_t max_variants = 4;
constexpr size_t max_locations = 120, max_passes = 64;

class Locator {
 public:
  Locator(System& system, const explore::HostRun& host, Launches launches, const Deadline& deadline)
      : system_(system), terms_(system.terms), stepper_(system, host, launches, deadline) {
    for (const Instruction& instruction : system.kernel().code) {
      if (instruction.code != Opcode::Hold) continue;
      if (!instruction.operands[0].known())
        throw Undecided(system.program.where(instruction.site) + ": a Held must be named, not indexed");
      const Slot name{Slot::Named, instruction.operands[0].bits, instruction.operands[1].width};
      named_[name] = constant(0, name.width);
    }
  }

  void run() {
    for (size_t pass = 0; pass < max_passes;) {
      try {
        if (!find_transitions()) return;
        ++pass;
      } catch (const NewCell&) {
        shapes_.clear();
        variants_.clear();
      }
    }
    throw Undecided("the prover finds no fixed set of locations in this kernel");
  }

 private:
  struct Key {
    uint32_t pc;
    std::vector<Slot> slots{};
    std::vector<std::optional<uint64_t>> constants{};
    auto operator<=>(const Key&) const = default;
  };
  struct Shape {
    std::vector<Slots> arrivals;
    Slots slots;
    std::vector<Slot> free;
  };

  Key key_of(const Arrival& arrival) {
    Key general{arrival.pc}, special{arrival.pc};
    for (const auto& [slot, value] : arrival.slots) {
      general.slots.push_back(slot);
      special.constants.push_back(value.known() && slot.kind != Slot::Named ? std::optional(value.bits) : std::nullopt);
    }
    special.slots = general.slots;
    std::set<Key>& variants = variants_[general];
    if (variants.size() <= max_variants) changed_ |= variants.insert(special).second;
    return variants.size() <= max_variants ? special : general;
  }

  Updates arriving(const Shape& shape, const Slots& values) {
    Updates updates;
    for (const Slot slot : shape.free) updates.emplace_back(system_.variable(slot), values.at(slot));
    return updates;
  }

  std::optional<Value> definition(const Shape& shape, Slot slot) {
    for (const Slots& example : shape.arrivals) {
      Terms::Substitution known;
      for (const auto& [variable, value] : arriving(shape, example))
        if (!value.known()) known.emplace(value.id, variable);
      const auto term = system_.express(example.at(slot), known);
      if (term && std::ranges::all_of(shape.arrivals, [&](const Slots& values) {
            return system_.after(arriving(shape, values), *term) == values.at(slot);
          }))
        return term;
    }
    return std::nullopt;
  }

  void reshape(Shape& shape) {
    std::vector<std::pair<size_t, Slot>> smallest_first;
    for (const auto& [slot, value] : shape.arrivals[0]) {
      size_t size = 0;
      for (const Slots& values : shape.arrivals) size = std::max(size, terms_.subterms(values.at(slot)).size());
      smallest_first.emplace_back(slot.kind == Slot::Named ? 0 : size + 1, slot);
    }
    std::ranges::sort(smallest_first);
    shape.free.clear();
    for (const auto& [size, slot] : smallest_first) {
      const auto term = slot.kind == Slot::Named ? std::nullopt : definition(shape, slot);
      if (!term) shape.free.push_back(slot);
      shape.slots[slot] = term ? *term : system_.variable(slot);
    }
  }

  Location location_of(uint32_t pc, const Shape& shape) {
    Location location{pc, system_.kernel().code[pc == none ? 0 : pc].site, shape.slots};
    for (const Slot slot : shape.free) location.variables.push_back(system_.variable(slot));
    return location;
  }

  // Paths that differ only in their values become one transition.
  void add(Transition step, size_t first_of_location) {
    for (size_t index = first_of_location; index < system_.transitions.size(); ++index) {
      Transition& other = system_.transitions[index];
      const auto kind = [](const Transition& of) {
        return std::tie(of.to, of.access, of.cell, of.writes, of.fences, of.inputs, of.fault);
      };
      const auto same_targets = [](const auto& a, const auto& b) {
        return std::ranges::equal(a, b, [](const auto& x, const auto& y) { return x.first == y.first; });
      };
      if (kind(other) != kind(step) || !same_targets(other.updates, step.updates) ||
          !same_targets(other.contributions, step.contributions))
        continue;
      const auto merge = [&](auto& into, const auto& from) {
        for (size_t i = 0; i < into.size(); ++i)
          into[i].second = terms_.select(step.guard, from[i].second, into[i].second);
      };
      merge(other.updates, step.updates);
      merge(other.contributions, step.contributions);
      other.guard = terms_.either(other.guard, step.guard);
      return;
    }
    system_.transitions.push_back(std::move(step));
  }

  // Returns whether it learnt anything. Only a pass that does not has fitted every step to its target.
  bool find_transitions() {
    changed_ = false;
    system_.transitions.clear();
    system_.aggregates.clear();
    system_.invariants.clear();
    Shape ends{{named_}};
    reshape(ends);
    system_.locations = {location_of(0, ends), location_of(none, ends)};
    system_.start = {.to = entry, .updates = arriving(ends, named_)};
    for (const Cell& cell : system_.cells) system_.start.updates.emplace_back(cell.value, cell.initial);

    std::map<Key, uint32_t> numbers;
    for (uint32_t from = 0; from < system_.locations.size(); ++from) {
      if (from == finish) continue;
      if (from > max_locations)
        throw Undecided(fmt::format("the kernel has more than the prover's limit of {} locations", max_locations));
      const size_t first = system_.transitions.size();
      for (Arrival& arrival : stepper_.steps_from(system_.locations[from], from == entry)) {
        Transition& step = arrival.step;
        step.from = from;
        const Shape* target = step.fault ? nullptr : &ends;
        if (target) step.to = finish;
        if (arrival.pc != none) {
          const Key key = key_of(arrival);
          Shape& shape = shapes_[key];
          if (std::ranges::count(shape.arrivals, arrival.slots) == 0) {
            shape.arrivals.push_back(arrival.slots);
            reshape(shape);
            changed_ = true;
          }
          step.to = numbers.try_emplace(key, system_.locations.size()).first->second;
          if (step.to == system_.locations.size()) system_.locations.push_back(location_of(arrival.pc, shape));
          target = &shape;
        }
        if (target) std::ranges::copy(arriving(*target, arrival.slots), std::back_inserter(step.updates));
        add(std::move(step), first);
      }
    }
    return changed_;
  }

  System& system_;
  Terms& terms_;
  Stepper stepper_;
  Slots named_;
  std::map<Key, Shape> shapes_;
  std::map<Key, std::set<Key>> variants_;
  bool changed_ = false;
};

}  // namespace

Value Fold::agree(Algebra& algebra, Value a, Value b) const {
  if (!on_floats()) return algebra.equal(a, b);
  return algebra.either(algebra.float_equal(a, b, format),
                        algebra.both(algebra.is_nan(a, format), algebra.is_nan(b, format)));
}

Value System::variable(Slot slot) {
  Value& found = variables[slot];
  if (found.width == 0) found = terms.variable(slot.width);
  return found;
}

Value System::after(const Updates& updates, Value term) {
  Terms::Substitution values;
  for (const auto& [variable, value] : updates) values[variable.id] = value;
  return terms.substitute(term, values);
}

bool System::is_fixed(Value variable) const {
  const auto is_it = [&](const auto& special) { return special.second == variable; };
  return std::ranges::any_of(indices, is_it) || std::ranges::any_of(sizes, is_it);
}

uint32_t System::cell_of(Value variable) const {
  const auto found = std::ranges::find(cells, variable, &Cell::value);
  return found == cells.end() ? none : found - cells.begin();
}

std::set<uint32_t> System::cells_in(Value term) const {
  std::set<uint32_t> found;
  for (const Value variable : terms.variables_in(term)) {
    found.insert(cell_of(variable));
    for (const Aggregate& aggregate : aggregates)
      if (aggregate.value == variable) found.merge(cells_in(aggregate.body));
  }
  found.erase(none);
  return found;
}

bool System::is_global(Value term) const {
  return std::ranges::all_of(terms.variables_in(term), [&](Value variable) {
    return cell_of(variable) != none || std::ranges::any_of(sizes, [&](auto& size) { return size.second == variable; });
  });
}

std::optional<Value> System::express(Value term, Terms::Substitution known) {
  std::set<uint32_t> seen;
  bool covered = true;
  terms.walk(
      term, [&](Value part) { return known.contains(part.id) || seen.contains(part.id); },
      [&](Value part) {
        seen.insert(part.id);
        covered &= !terms[part].is_variable() || is_fixed(part);
      });
  return covered ? std::optional(terms.substitute(term, known)) : std::nullopt;
}

bool System::claims_float_sum() const {
  return std::ranges::any_of(cells,
                             [](const Cell& cell) { return cell.claim && cell.claim->update == Update::FloatAdd; });
}

bool System::may_fuse() const {
  const auto computes = [&](Op op) {
    return std::ranges::any_of(
        kernel().code, [op](const Instruction& one) { return one.code == Opcode::Compute && one.operation.op == op; });
  };
  return computes(Op::FloatMul) && computes(Op::FloatAdd);
}

std::unique_ptr<System> build_system(const Program& program, const explore::HostRun& host,
                                     const explore::HostRun::Launch& launch, Launches launches,
                                     const Deadline& deadline) {
  if (launch.shape.cluster.count() > 1) throw Undecided("the prover does not model clusters");
  auto system = std::make_unique<System>(program, launch);
  Locator(*system, host, launches, deadline).run();
  return system;
}

}  // namespace warpproof::prove
