// An execution graph: what a memory model judges. It may also stand for a family of executions,
// with a lower and an upper bound on each relation that the program does not fix.
#pragma once

#include <string_view>

#include "verifier/graph/relation.hpp"
#include "verifier/ir/program.hpp"

namespace warpproof {

enum class EventKind : uint8_t { Read, Write, Fence, Barrier };

constexpr uint32_t no_thread = ~0U, no_event = ~0U;

// A thread's events appear in program order. An atomic's write directly follows its read.
struct Event {
  EventKind kind = EventKind::Read;
  Access access{};
  uint32_t thread = no_thread;  // none for an initial write
  uint32_t location = 0;
  uint32_t site = 0;
  bool atomic = false;

  bool is_access() const { return kind <= EventKind::Write; }
  bool is_initial() const { return thread == no_thread; }
};

// The order of an atomic's read or write, given the whole instruction's.
Order order_of_half(Order order, EventKind half);

// The relations that vary between executions of one program.
enum class Choice : uint8_t { ReadsFrom, Coherence, FenceOrder, Barrier, TrueDependency };
constexpr unsigned choice_count = 5;

enum Bound : uint8_t { Lower, Upper };

struct Graph {
  std::vector<Event> events;
  std::vector<Placement> threads;
  Dialect dialect = Dialect::Ptx;

  Relation present;  // the events that may happen
  Relation certain;  // those that must; no size if that is all of them
  Relation data, address, control, launch;
  std::array<Relation, choice_count> chosen;
  std::array<Relation, choice_count> possible;  // no size if the choice is complete

  // Sizes the relations for `events`, all present, with nothing chosen.
  void reset_relations();
  Relation& operator[](Choice choice) { return chosen[unsigned(choice)]; }
  const Relation& operator[](Choice choice) const { return chosen[unsigned(choice)]; }

  // Whether each event's scope holds the other's thread.
  bool in_each_others_scope(uint32_t a, uint32_t b) const;
  bool is_sc_fence(uint32_t event) const {
    return events[event].kind == EventKind::Fence && events[event].access.order == Order::Sequential;
  }
};

// A set or relation that a model can name without defining it.
struct Primitive {
  std::string_view name;
  bool (*member)(const Graph&, const Event&) = nullptr;
  bool (*related)(const Graph&, uint32_t, uint32_t) = nullptr;
  std::optional<Choice> choice{};
};
const Primitive* find_primitive(std::string_view name);

}  // namespace warpproof
