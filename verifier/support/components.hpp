// Strongly connected components, by Tarjan's method without recursion.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace warpproof {

// Gives each node the number of one member of its component. `successors` returns a span of nodes.
template <class Successors>
std::vector<uint32_t> strong_components(size_t nodes, Successors successors) {
  constexpr uint32_t none = ~0U;
  struct Frame {
    uint32_t node, order, next;
  };
  std::vector<uint32_t> component(nodes, none), lowest(nodes, none), open;
  std::vector<Frame> path;
  uint32_t visited = 0;
  const auto enter = [&](uint32_t node) {
    path.push_back({node, lowest[node] = visited++, 0});
    open.push_back(node);
  };
  for (uint32_t root = 0; root < nodes; ++root) {
    if (lowest[root] == none) enter(root);
    while (!path.empty()) {
      const Frame top = path.back();
      if (const auto targets = successors(top.node); top.next < targets.size()) {
        const uint32_t target = targets[top.next];
        if (lowest[target] == none) {
          enter(target);
          continue;
        }
        if (component[target] == none) lowest[top.node] = std::min(lowest[top.node], lowest[target]);
        ++path.back().next;
        continue;
      }
      path.pop_back();
      if (lowest[top.node] != top.order) continue;
      for (; component[top.node] == none; open.pop_back()) component[open.back()] = top.node;
    }
  }
  return component;
}

}  // namespace warpproof
