#include "verifier/prove/candidates.hpp"

namespace warpproof::prove {

namespace {

constexpr size_t max_atoms = 120, max_atom_size = 60, max_clause_atoms = 28, max_values = 8;
constexpr unsigned rounds_of_carrying = 3;

bool is_connective(const Terms& terms, Value term) {
  return term.width == 1 &&
         (terms.is(term, Op::And) || terms.is(term, Op::Or) || terms.is(term, Op::Xor) || terms.is(term, Op::Select));
}

Format format_of(Value value) { return value.width == 64 ? Format::Double : Format::Single; }

}  // namespace

std::vector<Value> atoms_of(const Terms& terms, Value condition) {
  std::vector<Value> atoms = terms.subterms(condition);
  std::erase_if(atoms, [&](Value term) { return term.width != 1 || is_connective(terms, term); });
  return atoms;
}

Candidates::Candidates(Argument& argument)
    : argument_(argument), system_(argument.system), terms_(argument.terms), local_(system_.locations.size()) {
  collect_conditions();
  for (unsigned round = 0; round < rounds_of_carrying; ++round)
    for (const Transition& step : system_.transitions)
      if (!step.fault) carry_forwards(step);
  for (uint32_t cell = 0; cell < system_.cells.size(); ++cell) describe_cell(cell);
  carry_backwards();
  for (uint32_t location = 0; location < system_.locations.size(); ++location) relate_values(location);
}

// An atom that names another location's variable, or an input, says nothing here.
bool Candidates::add(uint32_t location, Value atom) {
  if (terms_.is(atom, Op::Xor) && terms_[atom].operands[1].is(1)) atom = terms_[atom].operands[0];
  if (atom.known() || terms_.subterms(atom).size() > max_atom_size) return false;
  const bool global = system_.is_global(atom);
  const auto belongs = [&](Value variable) {
    return system_.is_fixed(variable) || system_.cell_of(variable) != none ||
           std::ranges::count(system_.locations[location].variables, variable) > 0;
  };
  if (!global && (location == none || !std::ranges::all_of(terms_.variables_in(atom), belongs))) return false;
  Pool& pool = global ? global_ : local_[location];
  if (pool.atoms.size() == max_atoms || !pool.ids.insert(atom.id).second) return false;
  pool.atoms.push_back(atom);
  return true;
}

void Candidates::add_atoms(uint32_t location, Value condition) {
  for (const Value atom : atoms_of(terms_, condition)) add(location, atom);
}

void Candidates::collect_conditions() {
  const auto note_orders = [&](Value root) {
    for (const Value term : terms_.subterms(root)) {
      const Operation operation = terms_[term].operation;
      const bool orders =
          operation.op == Op::LessUnsigned || operation.op == Op::LessSigned || operation.op == Op::FloatLess;
      if (orders && std::ranges::count(orders_, operation) == 0) orders_.push_back(operation);
    }
  };
  for (const Transition& step : system_.transitions) {
    add_atoms(step.from, step.guard);
    note_orders(step.guard);
    for (const auto& [variable, value] : step.updates) note_orders(value);
  }
}

// What held before a step, and what the step tested or computed, in the words of its target.
void Candidates::carry_forwards(const Transition& step) {
  std::vector<Value> sources = local_[step.from].atoms;
  std::ranges::copy(atoms_of(terms_, step.guard), std::back_inserter(sources));
  for (std::vector<Value> conjuncts{step.guard}; !conjuncts.empty();) {
    const Value conjunct = conjuncts.back();
    conjuncts.pop_back();
    if (terms_.is(conjunct, Op::And))
      conjuncts.insert(conjuncts.end(), {terms_[conjunct].operands[0], terms_[conjunct].operands[1]});
    else sources.push_back(conjunct);
  }
  for (const bool cells_first : {false, true}) {
    const auto words_without = [&](Value excluded) {
      Terms::Substitution words;
      for (const bool cells : {cells_first, !cells_first}) {
        if (cells)
          for (const Cell& cell : system_.cells) words.emplace(system_.after(step.updates, cell.value).id, cell.value);
        else
          for (const auto& [variable, value] : step.updates)
            if (variable != excluded && system_.cell_of(variable) == none) words.emplace(value.id, variable);
      }
      words.erase(0);
      return words;
    };
    const Terms::Substitution words = words_without({});
    for (const Value source : sources)
      if (const auto atom = system_.express(source, words)) add(step.to, *atom);
    for (const auto& [variable, value] : step.updates)
      if (const auto same = system_.express(value, words_without(variable)); same && *same != variable)
        add(step.to, terms_.equal(variable, *same));
  }
}

// What must hold ahead of `step`, and of the steps before it, for `atom` to hold after it.
void Candidates::pull_back(const Transition& step, Value atom, unsigned steps_left) {
  const Value earlier = system_.after(step.updates, atom);
  if (!add(step.from, earlier) || steps_left == 0) return;
  for (const Transition& previous : system_.transitions)
    if (previous.to == step.from) pull_back(previous, earlier, steps_left - 1);
}

void Candidates::carry_backwards() {
  const std::vector<Value> global = global_.atoms;
  const bool asserts =
      std::ranges::any_of(system_.transitions, [](const Transition& step) { return step.fault && step.fault->kind; });
  for (const Transition& step : system_.transitions) {
    if (step.fault) continue;
    for (const Transition& next : system_.transitions)
      if (next.from == step.to && next.fault)
        for (const Value atom : atoms_of(terms_, next.guard)) pull_back(step, atom, rounds_of_carrying);
    for (const Value atom : global) {
      if (!step.writes) break;
      if (asserts && system_.cells_in(atom).size() > 1) pull_back(step, atom, 1);
      else if (system_.cells_in(system_.after(step.updates, atom)).empty()) pull_back(step, atom, 0);
    }
  }
}

void Candidates::describe_value(uint32_t location, Value value) {
  add(location, value.width == 1 ? value : terms_.equal(value, 0));
  const bool may_be_float =
      argument_.wording.is_float(value) || std::ranges::any_of(system_.cells, [&](const Cell& cell) {
        return cell.value.width == value.width && argument_.wording.is_float(cell.value);
      });
  if (!may_be_float || value.width < 32) return;
  add(location, terms_.is_nan(value, format_of(value)));
  add(location, terms_.less(value, constant(0, value.width), true));
}

void Candidates::relate(uint32_t location, Value a, Value b) {
  if (a.width != b.width || a == b) return;
  add(location, terms_.equal(a, b));
  for (const Operation order : orders_)
    if (order.from == a.width) add(location, terms_.apply(order, a, b)), add(location, terms_.apply(order, b, a));
}

void Candidates::describe_cell(uint32_t index) {
  const Cell& cell = system_.cells[index];
  describe_value(none, cell.value);
  relate(none, cell.value, cell.initial);
  for (const Transition& step : system_.transitions)
    if (step.cell == index && step.writes) {
      const Value next = system_.after({{cell.value, cell.initial}}, system_.after(step.updates, cell.value));
      if (next.known()) add(none, terms_.equal(cell.value, next));
    }
  for (uint32_t other = 0; other < index; ++other) relate(none, cell.value, system_.cells[other].value);
  // A cell may inherit what is true of the values put in it.
  for (const Pool& pool : local_)
    for (const Value atom : pool.atoms)
      if (const auto variables = terms_.variables_in(atom);
          variables.size() == 1 && variables[0].width == cell.value.width)
        add(none, system_.after({{variables[0], cell.value}}, atom));
}

void Candidates::relate_values(uint32_t location) {
  std::vector<Value> values;
  for (const auto& [slot, value] : system_.locations[location].slots) {
    if (slot.kind == Slot::Named)
      for (const Transition& step : system_.transitions)
        if (const Value given = system_.after(step.updates, value); given.known())
          add(location, terms_.equal(value, given));
    if (!value.known() && slot.kind != Slot::Input && values.size() < max_values &&
        std::ranges::count(values, value) == 0)
      values.push_back(value);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    describe_value(location, values[i]);
    for (const Cell& cell : system_.cells) {
      relate(location, values[i], cell.value);
      if (!cell.claim || cell.value.width != values[i].width || cell.claim->update < Update::And ||
          cell.claim->update > Update::Or)
        continue;
      add(location, terms_.equal(cell.claim->apply(terms_, cell.value, values[i]), cell.value));
    }
    for (size_t j = 0; j < i; ++j) relate(location, values[i], values[j]);
  }
}

std::vector<Value> Candidates::about(uint32_t cell) const {
  std::vector<Value> atoms = global_.atoms;
  std::erase_if(atoms, [&](Value atom) { return system_.cells_in(atom) != std::set{cell}; });
  return atoms;
}

// Without the effort of disjunctions, only those that tie one cell to another are tried.
void Candidates::add_clauses(View& view, uint32_t location, const std::vector<Value>& atoms) {
  const Fact::Kind kind = location == none ? Fact::Global : Fact::Local;
  for (const Value atom : atoms)
    for (const Value literal : {atom, terms_.invert(atom)}) view.facts.push_back({kind, literal, location});
  const bool all = argument_.effort.disjunctions;
  for (size_t i = 0; i < atoms.size() && (location == none || (all && i < max_clause_atoms)); ++i)
    for (size_t j = 0; j < i; ++j) {
      const std::set<uint32_t> first = system_.cells_in(atoms[j]), second = system_.cells_in(atoms[i]);
      const bool ties = first == std::set{view.leader} && first != second && terms_.is(atoms[j], Op::Equal);
      if (!ties && !(all && i < max_clause_atoms)) continue;
      for (const Value a : {atoms[j], terms_.invert(atoms[j])})
        for (const Value b : {atoms[i], terms_.invert(atoms[i])})
          view.facts.push_back({kind, terms_.either(a, b), location});
    }
}

void Candidates::fill(View& view) {
  const auto in_view = [&](std::vector<Value> atoms) {
    std::erase_if(atoms, [&](Value atom) {
      return !std::ranges::all_of(system_.cells_in(atom), [&](uint32_t cell) { return view.has(cell); });
    });
    return atoms;
  };
  std::vector<Value> global = in_view(global_.atoms), bits;
  std::ranges::stable_partition(global, [&](Value atom) { return system_.cells_in(atom) == std::set{view.leader}; });
  for (const Protection& protection : view.protections) {
    global.push_back(protection.published);
    bits.insert(bits.end(), {protection.known, protection.glimpsed, protection.released});
  }
  add_clauses(view, none, global);
  const bool may_exclude = !view.protections.empty() || !system_.invariants.empty() || argument_.effort.disjunctions;
  for (uint32_t location = 0; location < system_.locations.size(); ++location) {
    std::vector<Value> atoms = in_view(local_[location].atoms);
    if (location > finish) atoms.insert(atoms.end(), global.begin(), global.end());
    if (location > finish) view.facts.push_back({Fact::Local, truth(false), location});
    add_clauses(view, location, atoms);
    for (const Value bit : bits)
      if (location > finish) view.facts.push_back({Fact::Local, bit, location});
    for (uint32_t other = finish + 1; may_exclude && other <= location; ++other)
      view.facts.push_back({Fact::Exclusion, {}, other, location});
  }
  for (uint32_t index = 0; index < system_.invariants.size(); ++index)
    if (const Value holds = system_.invariants[index].holds; !in_view({holds}).empty())
      view.facts.push_back({.body = holds, .stated = index});
}

}  // namespace warpproof::prove
