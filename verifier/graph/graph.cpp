#include "verifier/graph/graph.hpp"

namespace warpproof {

namespace {

template <EventKind kind>
bool of_kind(const Graph&, const Event& event) {
  return event.kind == kind;
}

bool is_ordered(const Event& event) { return event.kind != EventKind::Barrier && !event.is_initial(); }

template <Order order>
bool of_order(const Graph&, const Event& event) {
  return is_ordered(event) && event.access.order == order && (order != Order::Weak || event.is_access());
}

template <Scope scope>
bool of_scope(const Graph&, const Event& event) {
  return is_ordered(event) && event.access.strong() && event.access.scope == scope;
}

template <Proxy proxy>
bool of_proxy(const Graph&, const Event& event) {
  return event.kind != EventKind::Barrier && event.access.proxy == proxy;
}

// On x86 every access is strong, and herd7's A means "locked".
bool is_atomic(const Graph& graph, const Event& event) {
  return graph.dialect == Dialect::X86 ? event.atomic : is_ordered(event) && event.access.strong();
}

bool is_half_of_atomic(const Graph&, const Event& event) { return event.atomic; }

bool same_thread(const Graph& graph, uint32_t a, uint32_t b) {
  return graph.events[a].thread == graph.events[b].thread && (a == b || !graph.events[a].is_initial());
}

bool same_location(const Graph& graph, uint32_t a, uint32_t b) {
  const Event &first = graph.events[a], &second = graph.events[b];
  return first.is_access() && second.is_access() && first.location == second.location;
}

template <Scope scope>
bool within(const Graph& graph, uint32_t a, uint32_t b) {
  const Event &first = graph.events[a], &second = graph.events[b];
  return !first.is_initial() && !second.is_initial() &&
         graph.threads[first.thread].shared_with(graph.threads[second.thread]) <= scope;
}

template <Relation Graph::* stored>
bool recorded(const Graph& graph, uint32_t a, uint32_t b) {
  return (graph.*stored).has(a, b);
}

const Primitive primitives[] = {
    {"_", [](const Graph&, const Event&) { return true; }},
    {"R", of_kind<EventKind::Read>},
    {"W", of_kind<EventKind::Write>},
    {"F", of_kind<EventKind::Fence>},
    {"CBAR", of_kind<EventKind::Barrier>},
    {"IW", [](const Graph&, const Event& event) { return event.is_initial(); }},
    {"A", is_atomic},
    {"X", is_half_of_atomic},
    {"RMW", is_half_of_atomic},
    {"RED", [](const Graph&, const Event& event) { return bool(event.access.reduction); }},
    {"VOLATILE", [](const Graph&, const Event& event) { return bool(event.access.is_volatile); }},
    {"WEAK", of_order<Order::Weak>},
    {"RLX", of_order<Order::Relaxed>},
    {"ACQ", of_order<Order::Acquire>},
    {"REL", of_order<Order::Release>},
    {"ACQ_REL", of_order<Order::AcquireRelease>},
    {"SC", of_order<Order::Sequential>},
    {"CTA", of_scope<Scope::Block>},
    {"CLUSTER", of_scope<Scope::Cluster>},
    {"GPU", of_scope<Scope::Gpu>},
    {"SYS", of_scope<Scope::System>},
    {"GEN", of_proxy<Proxy::Generic>},
    {"SUR", of_proxy<Proxy::Surface>},
    {"TEX", of_proxy<Proxy::Texture>},
    {"CON", of_proxy<Proxy::Constant>},
    {"ALIAS", of_proxy<Proxy::Alias>},
    {"po", {}, [](const Graph& graph, uint32_t a, uint32_t b) { return a < b && same_thread(graph, a, b); }},
    {"int", {}, same_thread},
    {"loc", {}, same_location},
    {"vloc",
     {},
     [](const Graph& graph, uint32_t a, uint32_t b) {
       return same_location(graph, a, b) && graph.events[a].access.alias == graph.events[b].access.alias;
     }},
    {"rmw",
     {},
     [](const Graph& graph, uint32_t a, uint32_t b) {
       return b == a + 1 && graph.events[b].atomic && graph.events[b].kind == EventKind::Write;
     }},
    {"sr", {}, [](const Graph& graph, uint32_t a, uint32_t b) { return graph.in_each_others_scope(a, b); }},
    {"scta", {}, within<Scope::Block>},
    {"scluster", {}, within<Scope::Cluster>},
    {"sgpu", {}, within<Scope::Gpu>},
    {"data", {}, recorded<&Graph::data>},
    {"addr", {}, recorded<&Graph::address>},
    {"ctrl", {}, recorded<&Graph::control>},
    {"launch", {}, recorded<&Graph::launch>},
    {"rf", {}, {}, Choice::ReadsFrom},
    {"co", {}, {}, Choice::Coherence},
    {"sync_fence", {}, {}, Choice::FenceOrder},
    {"syncbar", {}, {}, Choice::Barrier},
    {"true-dep", {}, {}, Choice::TrueDependency},
};

}  // namespace

Order order_of_half(Order order, EventKind half) {
  if (order == Order::Sequential) return order;
  if (half == EventKind::Read) return acquires(order) ? Order::Acquire : Order::Relaxed;
  return releases(order) ? Order::Release : Order::Relaxed;
}

void Graph::reset_relations() {
  const uint32_t size = events.size();
  for (Relation* relation : {&present, &data, &address, &control, &launch}) relation->reset(size);
  for (Relation& relation : chosen) relation.reset(size);
  for (uint32_t event = 0; event < size; ++event) present.add(event, event);
}

bool Graph::in_each_others_scope(uint32_t a, uint32_t b) const {
  const Event &first = events[a], &second = events[b];
  if (!is_ordered(first) || !is_ordered(second) || !first.access.strong() || !second.access.strong()) return false;
  return threads[first.thread].shared_with(threads[second.thread]) <= std::min(first.access.scope, second.access.scope);
}

const Primitive* find_primitive(std::string_view name) {
  const Primitive* found = std::ranges::find(primitives, name, &Primitive::name);
  return found == std::end(primitives) ? nullptr : found;
}

}  // namespace warpproof
