#include "verifier/explore/trace.hpp"

#include "verifier/cat/evaluator.hpp"
#include "verifier/explore/memory.hpp"

namespace warpproof::explore {

namespace {

// Accesses that nobody contends are shown only in a short execution.
constexpr size_t max_incidental = 48;
// A larger execution rests on its replay alone, since checking axioms takes cubic time.
constexpr size_t max_checked_events = 1500;

}  // namespace

Trace::Trace(const Program& program, std::optional<Race> race)
    : program_(program), floats_(has_floats(program)), race_(std::move(race)) {}

uint32_t Trace::thread(uint32_t phase, uint32_t number, const std::string& name, Placement place) {
  const auto [entry, fresh] = thread_numbers_.try_emplace({phase, number}, threads_.size());
  if (fresh) threads_.emplace_back(name, place);
  return entry->second;
}

uint32_t Trace::add(Entry entry) {
  if (frozen_) return no_event;
  entries_.push_back(std::move(entry));
  return entries_.size() - 1;
}

uint32_t Trace::access(uint32_t thread, const Instruction& instruction, Location location, const std::string& name,
                       Word old, Word stored, std::optional<uint32_t> source) {
  const bool races = race_ && race_->location.first == location.first &&
                     race_->location.second < location.second + (source ? granule_bytes : instruction.access.size) &&
                     location.second < race_->location.second + race_->size;
  if (frozen_ || (!source && !races && ++incidental_ > max_incidental)) return no_event;
  const auto shown = [&](Word value) {
    return value.poison ? "undefined" : show_value(value.bits, instruction.access.size, floats_);
  };
  Event event{.access = instruction.access,
              .thread = thread,
              .site = instruction.site,
              .atomic = instruction.code == Opcode::Atomic};
  const auto [number, fresh] = place_numbers_.try_emplace(location, places_.size());
  if (fresh) places_.push_back({location, show_event({EventKind::Write}, name, shown(old))});
  event.location = number->second;
  Place& place = places_[event.location];
  const uint32_t previous = source.value_or(place.last_write);
  const auto half = [&](EventKind kind, Word value) {
    event.kind = kind;
    if (event.atomic) event.access.order = order_of_half(instruction.access.order, kind);
    const std::string label = show_event(event, name, shown(value));
    return Entry{.event = event, .essential = source || races, .source = previous, .label = label, .step = label};
  };
  Entry first = half(instruction.code == Opcode::Store ? EventKind::Write : EventKind::Read,
                     instruction.code == Opcode::Store ? stored : old);
  if (event.atomic) first.step = show_update(name, shown(old), shown(stored));
  if (instruction.code == Opcode::Load && previous != place.last_write) first.step += " (an old value)";
  if (instruction.code != Opcode::Load) first.changes = {{name, shown(stored)}};
  uint32_t last = add(std::move(first));
  if (event.atomic) last = add(half(EventKind::Write, stored)), entries_.back().shown = false;
  if (instruction.code != Opcode::Load && previous == place.last_write) place.last_write = last;
  return last;
}

void Trace::fence(uint32_t thread, const Instruction& instruction) {
  const Event event{.kind = EventKind::Fence, .access = instruction.access, .thread = thread, .site = instruction.site};
  add({.event = event, .essential = false, .label = show_event(event, "", ""), .step = show_event(event, "", "")});
}

uint32_t Trace::barrier(uint32_t thread, uint32_t site) {
  return add({.event = {.kind = EventKind::Barrier, .thread = thread, .site = site},
              .essential = false,
              .shown = !hides_barriers,
              .label = "barrier",
              .step = "barrier"});
}

void Trace::meet(const std::vector<uint32_t>& arrivals, const std::vector<uint32_t>& waits) {
  if (!frozen_) meetings_.emplace_back(arrivals, waits);
}

void Trace::note(uint32_t thread, uint32_t site, std::string text) {
  add({.event = {.thread = thread, .site = site}, .is_event = false, .step = std::move(text)});
}

void Trace::cause(uint32_t thread, uint32_t site, const std::string& text) {
  if (!frozen_) causes_.push_back({site, text});
  note(thread, site, text);
}

void Trace::spin(uint32_t thread, uint32_t site) { note(thread, site, "loops for ever"); }

void Trace::fail(uint32_t thread, uint32_t site) {
  note(thread, site, "fails");
  freeze();
}

void Trace::race(const Race& race, uint32_t earlier_thread) {
  if (frozen_ || !race_ || race.earlier_site != race_->earlier_site || race.later_site != race_->later_site ||
      entries_.empty())
    return;
  const uint32_t later = entries_.size() - 1;
  for (uint32_t earlier = later; earlier-- > 0 && !racing_;) {
    const Entry& entry = entries_[earlier];
    if (!entry.is_event || !entry.event.is_access() || entry.event.thread != earlier_thread ||
        entry.event.site != race.earlier_site || !entries_[later].event.is_access() ||
        (entry.event.kind == EventKind::Read && entries_[later].event.kind == EventKind::Read))
      continue;
    if (entry.essential &&
        places_[entry.event.location].location.second / granule_bytes == race.location.second / granule_bytes)
      racing_ = {earlier, later};
  }
  frozen_ = true;
}

// In a long execution only the threads that do something essential are kept.
std::vector<bool> Trace::entries_to_keep() const {
  const bool is_short = incidental_ <= max_incidental;
  std::vector<bool> involved(threads_.size()), keep(entries_.size());
  for (const Entry& entry : entries_)
    if (entry.essential || (is_short && entry.event.is_access())) involved[entry.event.thread] = true;
  for (size_t i = 0; i < entries_.size(); ++i)
    keep[i] =
        involved[entries_[i].event.thread] && (entries_[i].essential || is_short || !entries_[i].event.is_access());
  return keep;
}

void Trace::relate(Graph& graph, const std::vector<uint32_t>& event_of,
                   const std::map<uint32_t, uint32_t>& initial) const {
  graph.reset_relations();
  std::map<uint32_t, std::vector<uint32_t>> coherence;
  std::vector<uint32_t> fences;
  for (const auto& [location, event] : initial) coherence[location] = {event};
  for (size_t i = 0; i < entries_.size(); ++i) {
    const uint32_t event = event_of[i];
    if (event == no_event) continue;
    const Event& at = graph.events[event];
    if (graph.is_sc_fence(event)) fences.push_back(event);
    if (!at.is_access()) continue;
    const uint32_t source = entries_[i].source == no_event ? initial.at(at.location) : event_of[entries_[i].source];
    std::vector<uint32_t>& order = coherence[at.location];
    if (at.kind == EventKind::Read) graph[Choice::ReadsFrom].add(source, event);
    else order.insert(std::ranges::find(order, source) + 1, event);
  }
  for (const auto& [location, order] : coherence)
    for (size_t later = 0; later < order.size(); ++later)
      for (size_t earlier = 0; earlier < later; ++earlier) graph[Choice::Coherence].add(order[earlier], order[later]);
  for (size_t later = 0; later < fences.size(); ++later)
    for (size_t earlier = 0; earlier < later; ++earlier)
      if (graph.in_each_others_scope(fences[earlier], fences[later]))
        graph[Choice::FenceOrder].add(fences[earlier], fences[later]);
  for (const auto& [arrivals, waits] : meetings_)
    for (const uint32_t arrival : arrivals)
      for (size_t i = 0; arrival != no_event && event_of[arrival] != no_event && i < waits.size(); ++i)
        if (waits[i] != arrival && event_of[waits[i]] != no_event)
          graph[Choice::Barrier].add(event_of[arrival], event_of[waits[i]]);
}

bool Trace::complete(Finding& finding, const cat::Model& model) {
  auto witness = std::make_shared<Witness>();
  Graph& graph = witness->graph;
  const std::vector<bool> keep = entries_to_keep();
  std::vector<uint32_t> event_of(entries_.size(), no_event), thread_of(threads_.size(), no_thread);
  std::vector<std::vector<uint32_t>> by_thread(threads_.size());
  std::map<uint32_t, uint32_t> initial;
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (!keep[i]) continue;
    const Event& event = entries_[i].event;
    by_thread[event.thread].push_back(i);
    if (!entries_[i].is_event || !event.is_access() || !initial.try_emplace(event.location, graph.events.size()).second)
      continue;
    graph.events.push_back(
        {.kind = EventKind::Write, .access = {.size = event.access.size}, .location = event.location});
    witness->event_labels.push_back(places_[event.location].initially);
  }
  for (const auto& [key, thread] : thread_numbers_) {
    if (by_thread[thread].empty()) continue;
    thread_of[thread] = witness->threads.size();
    witness->threads.push_back(threads_[thread].first);
    graph.threads.push_back(threads_[thread].second);
    for (const uint32_t i : by_thread[thread]) {
      if (!entries_[i].is_event) continue;
      event_of[i] = graph.events.size();
      graph.events.emplace_back(entries_[i].event).thread = thread_of[thread];
      witness->event_labels.push_back(entries_[i].label);
    }
  }
  for (size_t i = 0; i < entries_.size(); ++i) {
    if (i == cycle_start_) witness->cycle_start = witness->steps.size();
    const Entry& entry = entries_[i];
    if (keep[i] && entry.shown)
      witness->steps.push_back(
          {thread_of[entry.event.thread], entry.event.site, entry.step, event_of[i], entry.changes});
  }
  if (racing_ && !race_->read_only)
    finding = describe_race(*witness, event_of[racing_->first], event_of[racing_->second], race_->name);
  finding.places.insert(finding.places.end(), causes_.begin(), causes_.end());
  finding.witness = witness;
  if (graph.events.size() > max_checked_events) {
    graph.events.clear();
    graph.reset_relations();
    witness->event_labels.clear();
    for (Step& step : witness->steps) step.event = no_event;
    return true;
  }

  relate(graph, event_of, initial);
  cat::Evaluator evaluator(model, graph);
  if (evaluator.failed_axiom()) return false;
  if (!racing_ || race_->read_only) return true;
  const uint32_t a = event_of[racing_->first], b = event_of[racing_->second];
  return graph.events[a].location != graph.events[b].location ||
         std::ranges::any_of(model.flags, [&](const cat::Axiom& flag) {
           return flag.reports_race() && evaluator.value(flag.relation).has(a, b);
         });
}

}  // namespace warpproof::explore
