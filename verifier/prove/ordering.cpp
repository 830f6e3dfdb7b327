// Why interleavings are enough under the PTX model. Accesses to one location that are all morally
// strong are sequentially consistent among themselves. A cell joins them if, in every interleaving,
// each access to it happens after all earlier ones: a first race would show in an interleaving.
#include <fmt/format.h>

#include "verifier/prove/parts.hpp"

namespace warpproof::prove {

namespace {

bool reaches_every_thread(const Transition& step) {
  return step.access->access.strong() && step.access->access.scope >= Scope::Gpu;
}

// An access that may race, if nothing orders it.
const Transition* weak_access(const System& system, uint32_t cell) {
  const Transition* weak = nullptr;
  bool written = false;
  for (const Transition& step : system.transitions) {
    if (step.cell != cell) continue;
    written |= step.access->code != Opcode::Load;
    if (!weak && !reaches_every_thread(step)) weak = &step;
  }
  return written ? weak : nullptr;
}

View view_of(Argument& argument, uint32_t leader, const std::vector<uint32_t>& followers) {
  View view{leader};
  for (const uint32_t cell : followers) {
    const auto bit = [&](const char* text, const char* opposite) {
      const Value variable = argument.terms.variable(1);
      const auto with_names = [&](const char* pattern) {
        return fmt::format(fmt::runtime(pattern), argument.system.cells[cell].name, argument.system.cells[leader].name);
      };
      argument.wording.call(variable, with_names(text), with_names(opposite));
      return variable;
    };
    view.protections.push_back({cell, bit("it has acquired {0}", "it has not acquired {0}"),
                                bit("it has read the release of {0}", "it has not read the release of {0}"),
                                bit("it has released {0}", "it has not released {0}"),
                                bit("{1} carries the release of {0}", "{1} does not carry the release of {0}")});
  }
  return view;
}

std::vector<Obligation> ordering_of(const System& system, const Protection& protection) {
  std::vector<Obligation> obligations;
  for (uint32_t step = 0; step < system.transitions.size(); ++step)
    if (system.transitions[step].cell == protection.cell)
      obligations.push_back(
          {"every earlier access to " + system.cells[protection.cell].name + " happens before this one", step,
           truth(true), protection.known});
  return obligations;
}

// Adds the view of `leader` with as many of `followers` as it orders, if there are any.
std::vector<uint32_t> lead(Argument& argument, Candidates& candidates, uint32_t leader,
                           std::vector<uint32_t> followers) {
  while (!followers.empty()) {
    View guess = view_of(argument, leader, followers);
    candidates.fill(guess);
    const View& view = argument.add_view(std::move(guess));
    followers.clear();
    for (const Protection& protection : view.protections)
      if (std::ranges::all_of(ordering_of(argument.system, protection),
                              [&](const Obligation& one) { return argument.holds(one); }))
        followers.push_back(protection.cell);
    if (followers.size() == view.protections.size()) {
      for (const Protection& protection : view.protections)
        for (Obligation& obligation : ordering_of(argument.system, protection)) argument.record(std::move(obligation));
      break;
    }
    argument.drop_last_view();
  }
  return followers;
}

}  // namespace

std::vector<uint32_t> loosen_racing_reads(System& system) {
  std::vector<uint32_t> sites;
  const auto written_weakly = [&](uint32_t cell) {
    return std::ranges::any_of(system.transitions, [&](const Transition& step) {
      return step.cell == cell && step.access->code != Opcode::Load && !reaches_every_thread(step);
    });
  };
  for (Transition& step : system.transitions) {
    if (!step.access || reaches_every_thread(step) || written_weakly(step.cell)) continue;
    const Value cell = system.cells[step.cell].value, anything = system.terms.variable(cell.width);
    const auto loosen = [&](Value& term) { term = system.after({{cell, anything}}, term); };
    loosen(step.guard);
    for (auto& [variable, value] : step.updates) loosen(value);
    for (auto& [claimed, value] : step.contributions) loosen(value);
    step.inputs.push_back({anything, step.access->site});
    step.cell = none;
    sites.push_back(step.access->site);
  }
  return sites;
}

void find_views(Argument& argument, Candidates& candidates) {
  const System& system = argument.system;
  std::vector<uint32_t> left;  // in the order of their first access, which puts a lock before its data
  const auto note = [&](uint32_t cell) {
    if (cell != none && std::ranges::count(left, cell) == 0) left.push_back(cell);
  };
  for (const Transition& step : system.transitions) note(step.cell);
  for (uint32_t cell = 0; cell < system.cells.size(); ++cell) note(cell);
  for (const uint32_t leader : std::vector(left)) {
    const bool acquired = std::ranges::any_of(system.transitions, [&](const Transition& step) {
      return step.fences.acquire || (step.cell == leader && acquires(step.access->access.order));
    });
    if (!acquired || weak_access(system, leader) || std::ranges::count(left, leader) == 0) continue;
    std::vector<uint32_t> others = left;
    std::erase(others, leader);
    const std::vector<uint32_t> led = lead(argument, candidates, leader, others);
    std::erase_if(left,
                  [&](uint32_t cell) { return !led.empty() && (cell == leader || std::ranges::count(led, cell)); });
  }
  for (const uint32_t cell : left)
    if (const Transition* weak = weak_access(system, cell))
      throw Unproved(
          fmt::format("{}: this access to {} is not a device-wide atomic, and was not shown to be ordered by a release "
                      "and an acquire",
                      system.program.where(weak->access->site), system.cells[cell].name));
  if (system.cells.empty()) left.push_back(none);
  for (const uint32_t cell : left) {
    View view{cell};
    candidates.fill(view);
    argument.add_view(std::move(view));
  }
}

}  // namespace warpproof::prove
