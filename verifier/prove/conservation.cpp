// A fold is associative and commutative. So if no step changes the fold of the cell with what its
// own thread holds, other than by contributing, none changes the fold with what all threads hold.
// Threads hold nothing at the start and at the end. What they hold in between is searched for.
#include <fmt/format.h>

#include "verifier/prove/parts.hpp"

namespace warpproof::prove {

namespace {

using Held = std::vector<Value>;
constexpr size_t max_paired = 4, max_fixed_values = 6;

Value is_finite(Terms& terms, Value value, Format format) {
  return terms.less(terms.magnitude(value), constant(layout_of(format).infinity(), value.width));
}

std::vector<Value> parts_of(const Terms& terms, const std::vector<Value>& roots) {
  std::set<uint32_t> seen;
  std::vector<Value> parts;
  for (const Value root : roots)
    terms.walk(
        root, [&](Value term) { return seen.contains(term.id); },
        [&](Value term) { seen.insert(term.id), parts.push_back(term); });
  return parts;
}

bool flushes(Terms& terms, Value term, Format format) {
  return terms.is(term, Op::Select) && term.width == layout_of(format).width() &&
         terms.flush_subnormal(terms[term].operands[2], format) == term;
}

// Floats that are whole numbers, from 0 up to where the format starts to skip some.
struct Counts {
  Terms& terms;
  Format format;

  Value fits(Value number) const {
    return terms.less(number, constant((2ULL << layout_of(format).fraction_bits) + 1, 64));
  }
  Value number(Value count) const {
    return terms.apply({Op::FloatToUnsigned, 64, count.width, format, format, Rounding::Zero}, count);
  }
  Value is_count(Value value) const {
    const Value back = terms.apply({Op::UnsignedToFloat, value.width, 64, format, format}, number(value));
    return terms.both(fits(number(value)), terms.float_equal(back, value, format));
  }
  // Whether all are counts, and their sum.
  std::pair<Value, Value> total(const Held& values) const {
    Value all = truth(true), sum = constant(0, 64);
    for (const Value value : values) {
      sum = terms.add(sum, number(value));
      all = terms.both(all, terms.both(is_count(value), fits(sum)));
    }
    return {all, sum};
  }
  // What IEEE 754 says of these terms: zero is a count, no count is subnormal, and counts add exactly.
  Value lemmas(const std::vector<Value>& roots) const {
    Value known = truth(true);
    const auto lemma = [&](Value premise, Value conclusion) {
      known = terms.both(known, terms.implies(premise, conclusion));
    };
    for (const Value term : parts_of(terms, roots)) {
      const auto [operation, operands] = terms[term];
      if (term.width != layout_of(format).width()) continue;
      lemma(terms.equal(terms.magnitude(term), 0), terms.both(is_count(term), terms.equal(number(term), 0)));
      if (flushes(terms, term, format)) lemma(is_count(operands[2]), terms.equal(term, operands[2]));
      if (operation.op != Op::FloatAdd) continue;
      const auto [are_counts, sum] = total({operands[0], operands[1]});
      lemma(are_counts, terms.both(is_count(term), terms.equal(number(term), sum)));
    }
    return known;
  }
};

// No operation on finite floats in these terms rounds, overflows or flushes to zero.
Value arithmetic_is_exact(Argument& argument, const std::vector<Value>& roots, Format format) {
  Terms& terms = argument.terms;
  Value exact = truth(true);
  for (const Value term : parts_of(terms, roots)) {
    const auto [operation, operands] = terms[term];
    if (flushes(terms, term, format)) exact = terms.both(exact, terms.equal(term, operands[2]));
    const Value real = rounds(operation.op) ? argument.theory.gives_real_result(term) : truth(true);
    if (real.known()) continue;
    Value finite = truth(true);
    for (unsigned i = 0; i < arity(operation.op); ++i)
      finite = terms.both(finite, is_finite(terms, operands[i], operation.format));
    exact = terms.both(exact, terms.implies(finite, terms.both(real, is_finite(terms, term, operation.target))));
  }
  return exact;
}

Value folded(Terms& terms, Fold fold, const Held& values) {
  Value all = values[0];
  for (size_t i = 1; i < values.size(); ++i) all = fold.apply(terms, all, values[i]);
  return all;
}

class Search {
 public:
  // Without a claim, whatever a thread holds after its first step is taken as its contribution.
  Search(Argument& argument, uint32_t cell, Fold fold, bool claimed)
      : argument_(argument),
        system_(argument.system),
        terms_(argument.terms),
        claimed_(claimed),
        law_{cell, fold, std::vector<Held>(system_.locations.size())},
        chosen_(system_.locations.size()) {
    for (uint32_t location = 0; location < system_.locations.size(); ++location) options_.push_back(options(location));
  }

  std::optional<Conservation> run() {
    if (!choose(entry)) return std::nullopt;
    for (uint32_t step = 0; step < system_.transitions.size(); ++step)
      if (!system_.transitions[step].fault) argument_.record(obligation(step));
    return law_;
  }

  uint32_t furthest_failure() const { return furthest_failure_; }

 private:
  std::vector<Value> fixed_values(unsigned width) {
    std::vector<Value> found;
    const auto offer = [&](Value value) {
      if (value.width == width && found.size() < max_fixed_values && system_.express(value, {}) &&
          !std::ranges::count(found, value))
        found.push_back(value);
    };
    for (const Transition& step : system_.transitions)
      for (const auto& [variable, value] : step.updates)
        if (!value.known() && !system_.express(value, {}) && !terms_[value].is_variable())
          for (const Value operand : std::array(terms_[value].operands)) offer(operand);
    return found;
  }

  std::vector<Held> options(uint32_t location) {
    std::vector<Held> all{{}};
    if (location <= finish) return all;
    const unsigned width = system_.cells[law_.cell].value.width;
    std::vector<Value> values;
    const auto offer = [&](Value value) {
      if (value.width == width && std::ranges::count(values, value) == 0) values.push_back(value);
    };
    for (const Slot::Kind kind : {Slot::Named, Slot::Contribution, Slot::Register, Slot::Stack, Slot::Input})
      for (const auto& [slot, value] : system_.locations[location].slots)
        if (slot.kind == kind) offer(value);
    if (!claimed_) std::ranges::for_each(fixed_values(width), offer);
    for (const Value value : values) all.push_back({value});
    const auto negated = [&](Value value) {
      return law_.fold.on_floats() ? terms_.binary(Op::Xor, value, 1ULL << (width - 1))
                                   : terms_.sub(constant(0, width), value);
    };
    const bool sums = law_.fold.update == Update::Add || law_.fold.update == Update::FloatAdd;
    for (size_t i = 0; claimed_ && i < std::min(values.size(), max_paired); ++i) {
      if (sums) all.push_back({negated(values[i])});
      for (size_t j = 0; j < i; ++j) {
        all.push_back({values[j], values[i]});
        if (sums) all.insert(all.end(), {{values[j], negated(values[i])}, {values[i], negated(values[j])}});
      }
    }
    return all;
  }

  Obligation obligation(uint32_t step) {
    Obligation result{"it keeps the fold of " + system_.cells[law_.cell].name + " with what the thread holds", step,
                      truth(true), truth(true)};
    const Transition& transition = system_.transitions[step];
    auto [after, before] = balance(system_, law_, step);
    if (!claimed_ && transition.from == entry) {
      const auto is_fixed = [&](Value term) { return system_.express(term, {}).has_value(); };
      result.goal = truth(is_fixed(transition.guard) && std::all_of(after.begin() + 1, after.end(), is_fixed));
      return result;
    }
    if (!claimed_) before.resize(1 + law_.held[transition.from].size());
    if (std::ranges::is_permutation(after, before)) return result;
    const Fold fold = law_.fold;
    if (fold.update != Update::FloatAdd) {
      result.goal = fold.agree(terms_, folded(terms_, fold, after), folded(terms_, fold, before));
      return result;
    }
    std::vector<Value> roots = argument_.known(step);
    roots.insert(roots.end(), after.begin(), after.end());
    roots.insert(roots.end(), before.begin(), before.end());
    if (!claimed_) {
      // main() sees IEEE's sum, which is the same in any order if the parts and the whole are counts.
      const Counts counts{terms_, fold.format};
      const auto [were_counts, earlier] = counts.total(before);
      const auto [are_counts, later] = counts.total(after);
      result.premise = terms_.both(counts.lemmas(roots), were_counts);
      result.goal = terms_.both(are_counts, terms_.equal(earlier, later));
      return result;
    }
    result.over_reals = true;
    result.premise = arithmetic_is_exact(argument_, roots, fold.format);
    result.goal = argument_.theory.same_real_sum(after, before, fold.format);
    for (const Value value : before)
      result.premise = terms_.both(result.premise, is_finite(terms_, value, fold.format));
    for (const Value value : after) result.goal = terms_.both(result.goal, is_finite(terms_, value, fold.format));
    return result;
  }

  bool keeps_law(uint32_t step) {
    const Transition& transition = system_.transitions[step];
    const auto [answer, fresh] = answers_.try_emplace({step, chosen_[transition.from], chosen_[transition.to]});
    if (fresh) answer->second = argument_.holds(obligation(step));
    if (!answer->second && std::max(transition.from, transition.to) >= furthest_location_)
      furthest_location_ = std::max(transition.from, transition.to), furthest_failure_ = step;
    return answer->second;
  }

  bool choose(uint32_t location) {
    if (location == system_.locations.size()) return true;
    argument_.deadline.check();
    for (size_t& option = chosen_[location] = 0; option < options_[location].size(); ++option) {
      law_.held[location] = options_[location][option];
      bool kept = true;
      for (uint32_t step = 0; kept && step < system_.transitions.size(); ++step)
        if (const Transition& transition = system_.transitions[step];
            std::max(transition.from, transition.to) == location)
          kept = keeps_law(step);
      if (kept && choose(location + 1)) return true;
    }
    return false;
  }

  Argument& argument_;
  System& system_;
  Terms& terms_;
  const bool claimed_;
  Conservation law_;
  std::vector<std::vector<Held>> options_;
  std::vector<size_t> chosen_;
  std::map<std::array<size_t, 3>, bool> answers_;
  uint32_t furthest_location_ = 0, furthest_failure_ = 0;
};

// The cell's first value, and what each thread of the launch as written starts out with.
Held first_values(System& system, const Conservation& law, const Deadline& deadline) {
  Held all{system.cells[law.cell].initial};
  for (uint32_t thread = 0; thread < system.launch.shape.threads(); ++thread) {
    if (thread % 1024 == 0) deadline.check();
    Terms::Substitution own;
    for (const auto& [which, variable] : system.indices)
      own[variable.id] = constant(system.launch.shape.special(which, thread), 32);
    for (const Transition& step : system.transitions)
      if (step.from == entry && !step.fault && system.terms.substitute(step.guard, own).is(1))
        for (const Value held : law.held[step.to])
          all.push_back(system.terms.substitute(system.after(step.updates, held), own));
  }
  return all;
}

}  // namespace

std::pair<Held, Held> balance(System& system, const Conservation& law, uint32_t step) {
  const Transition& transition = system.transitions[step];
  const Value cell = system.cells[law.cell].value;
  Held after{system.after(transition.updates, cell)}, before{cell};
  for (const Value held : law.held[transition.to]) after.push_back(system.after(transition.updates, held));
  before.insert(before.end(), law.held[transition.from].begin(), law.held[transition.from].end());
  for (const auto& [claimed, value] : transition.contributions)
    if (claimed == law.cell) before.push_back(value);
  return {after, before};
}

Conservation prove_claim(Argument& argument, uint32_t cell) {
  const Cell& claimed = argument.system.cells[cell];
  const std::string where = argument.system.program.where(claimed.claim_site);
  const Fold fold = claimed.claim.value();
  if (fold.update == Update::FloatAdd && !is_finite(argument.terms, claimed.initial, fold.format).is(1))
    throw Unproved(fmt::format("{}: a sum over the reals needs {} to start finite", where, claimed.name));
  Search search(argument, cell, fold, true);
  if (auto law = search.run()) return *law;
  throw Unproved(fmt::format("{}: nothing that threads hold accounts for {} across the step from {}", where,
                             claimed.name, argument.wording.step(search.furthest_failure())));
}

std::optional<FinalValue> find_final_value(Argument& argument, uint32_t cell) {
  const Value value = argument.system.cells[cell].value;
  std::vector<Update> updates{Update::Add,       Update::MaxUnsigned, Update::MinUnsigned, Update::MaxSigned,
                              Update::MinSigned, Update::Or,          Update::And,         Update::Xor};
  if (value.width >= 32)
    updates.insert(argument.wording.is_float(value) ? updates.begin() : updates.end(),
                   {Update::FloatMax, Update::FloatMin, Update::FloatAdd});
  for (const Update update : updates) {
    const Fold fold{update, value.width == 64 ? Format::Double : Format::Single};
    const auto law = Search(argument, cell, fold, false).run();
    if (!law) continue;
    const Held parts = first_values(argument.system, *law, argument.deadline);
    if (update != Update::FloatAdd || Counts{argument.terms, fold.format}.total(parts).first.is(1))
      return FinalValue{fold, folded(argument.terms, fold, parts)};
  }
  return std::nullopt;
}

}  // namespace warpproof::prove
