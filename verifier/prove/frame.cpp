#include "verifier/prove/frame.hpp"

namespace warpproof::prove {

namespace {
constexpr unsigned location_bits = 8;
constexpr uint64_t most_threads = 1ULL << 62;
}  // namespace

Frame::Frame(System& system, const View& view, const Transition& step)
    : system_(system), terms_(system.terms), step_(step), own_premise_(terms_.both(system.well_placed, step.guard)) {
  for (const auto& [variable, value] : step.updates) after_[variable.id] = value;
  for (const Protection& protection : view.protections) track(view, protection);
  for (size_t i = 0; i <= 2 * system.aggregates.size(); ++i) add_observer(view);
  for (size_t i = 0; i < system.aggregates.size(); ++i)
    gather(system.aggregates[i], observers_[2 * i + 1], observers_[2 * i + 2]);
}

// The release and acquire patterns of models/ptx.cat. A write passes on what an earlier one
// published only if it is an atomic.
void Frame::track(const View& view, const Protection& protection) {
  auto [cell, known, glimpsed, released, published] = protection;
  if (step_.from == none) {
    known = glimpsed = released = published = truth(true);
  } else if (step_.cell == cell) {
    glimpsed = released = published = truth(false);
  } else if (step_.cell == view.leader) {
    const Access& access = step_.access->access;
    const Opcode code = step_.access->code;
    if (code != Opcode::Store && !access.reduction) {
      glimpsed = terms_.either(glimpsed, published);
      if (acquires(access.order) && (code == Opcode::Load || step_.writes)) known = terms_.either(known, published);
    }
    const Value carried = releases(access.order) ? terms_.either(released, known) : released;
    if (step_.writes) published = code == Opcode::Atomic ? terms_.either(published, carried) : carried;
  }
  if (step_.fences.release) released = terms_.either(released, known);
  if (step_.fences.acquire) known = terms_.either(known, glimpsed);
  if (step_.fences.release_after_acquire) released = terms_.either(released, known);
  after_[protection.known.id] = known;
  after_[protection.glimpsed.id] = glimpsed;
  after_[protection.released.id] = released;
  after_[protection.published.id] = published;
}

Value Frame::exists(const Observer& observer) {
  return terms_.less(observer.location, constant(system_.locations.size(), location_bits));
}

void Frame::add_observer(const View& view) {
  Observer& observer = observers_.emplace_back(Observer{terms_.variable(location_bits)});
  const bool starts = step_.from == none;
  const auto own_copy = [&](Value variable) {
    const Value copy = observer.before[variable.id] = terms_.variable(variable.width);
    observer.after[variable.id] = starts && after_.contains(variable.id) ? after_.at(variable.id) : copy;
  };
  for (const auto& [slot, variable] : system_.variables) own_copy(variable);
  for (const auto& [which, variable] : system_.indices) own_copy(variable);
  for (const Cell& cell : system_.cells) observer.after[cell.value.id] = value_after(cell.value);
  for (const Protection& protection : view.protections) {
    observer.after[protection.published.id] = value_after(protection.published);
    for (const Value bit : {protection.known, protection.glimpsed, protection.released}) {
      own_copy(bit);
      if (step_.cell == protection.cell) observer.after[bit.id] = truth(false);
    }
  }
  observed_ = terms_.both(observed_, terms_.substitute(system_.well_placed, observer.before));
  if (starts) observed_ = terms_.both(observed_, terms_.implies(exists(observer), is_at(observer, entry)));
}

// The other threads' share is a variable. If it is not neutral, one of them is the reason, and we
// may take the witness to be that one.
void Frame::gather(const Aggregate& aggregate, Observer& witness_before, Observer& witness_after) {
  const bool universal = aggregate.kind == Specification::All;
  const auto share_of_others = [&](Terms::Substitution Observer::* state, Observer& witness) {
    const auto stands_out = [&](Observer& observer) {
      const Value body = terms_.substitute(aggregate.body, observer.*state);
      return terms_.both(exists(observer), universal ? terms_.invert(body) : terms_.nonzero(body));
    };
    const Value share = terms_.variable(aggregate.body.width);
    const Value matters = universal ? terms_.invert(share) : terms_.nonzero(share);
    observed_ = terms_.both(observed_, terms_.implies(matters, stands_out(witness)));
    if (aggregate.kind != Specification::Total)
      for (Observer& observer : observers_)
        observed_ = terms_.both(observed_, terms_.implies(stands_out(observer), matters));
    if (aggregate.kind == Specification::Count)
      observed_ = terms_.both(observed_, terms_.less(share, constant(most_threads, 64)));
    return share;
  };
  const bool others_change =
      step_.from == none || (step_.writes && system_.cells_in(aggregate.body).contains(step_.cell));
  const Value earlier = share_of_others(&Observer::before, witness_before);
  const Value later = others_change ? share_of_others(&Observer::after, witness_after) : earlier;
  const Op op = universal ? Op::And : Op::Add;
  before_[aggregate.value.id] = terms_.binary(op, earlier, aggregate.body);
  const Value own = value_after(aggregate.body);
  after_[aggregate.value.id] = terms_.binary(op, later, own);
}

Value Frame::premise(bool with_observers) const {
  return with_observers ? terms_.both(own_premise_, observed_) : own_premise_;
}

Value Frame::before(const Fact& fact, bool with_observers) {
  if (step_.from == none) return truth(true);
  if (fact.kind == Fact::Global) return value_before(fact.body);
  Value holds = fact.kind == Fact::Local && fact.at == step_.from ? fact.body : truth(true);
  if (!with_observers) return holds;
  for (Observer& observer : observers_) {
    if (fact.kind == Fact::Local)
      holds =
          terms_.both(holds, terms_.implies(is_at(observer, fact.at), terms_.substitute(fact.body, observer.before)));
    else if (fact.at == step_.from || fact.other == step_.from)
      holds = terms_.both(holds, terms_.invert(is_at(observer, fact.at == step_.from ? fact.other : fact.at)));
  }
  return holds;
}

// What the step leaves untouched is left out, since `before` has it.
Value Frame::after(const Fact& fact) {
  Observer& observer = observers_[0];
  const bool starts = step_.from == none;
  if (fact.kind == Fact::Global) {
    const Value holds = value_after(fact.body);
    return holds == fact.body && !starts ? truth(true) : holds;
  }
  if (fact.kind == Fact::Exclusion)
    return fact.at == step_.to || fact.other == step_.to
               ? terms_.invert(is_at(observer, fact.at == step_.to ? fact.other : fact.at))
               : truth(true);
  const Value own = fact.at == step_.to ? value_after(fact.body) : truth(true);
  const Value others = terms_.substitute(fact.body, observer.after);
  if (starts || others == terms_.substitute(fact.body, observer.before)) return own;
  return terms_.both(own, terms_.implies(is_at(observer, fact.at), others));
}

}  // namespace warpproof::prove
