// Symbolic values: a shared graph of operations over variables. Operands precede their users.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "verifier/semantics/algebra.hpp"

namespace warpproof {

class Terms final : public Algebra {
 public:
  struct Node {
    Operation operation;
    std::array<Value, 3> operands;

    bool is_variable() const { return operands[0].width == 0; }
    bool operator==(const Node&) const = default;
    friend size_t hash_value(const Node& node);
  };
  using Substitution = boost::unordered_flat_map<uint32_t, Value>;

  Value variable(unsigned width);
  const Node& operator[](Value term) const { return nodes_[term.id]; }
  size_t size() const { return nodes_.size(); }
  bool is(Value term, Op op) const;

  // Visits each node below `root` for which `done` is false, operands first. `visit` must make
  // `done` true. Not recursive, since unrolled loops make deep terms.
  template <class Done, class Visit>
  void walk(Value root, Done done, Visit visit) const {
    if (root.known() || done(root)) return;
    std::vector<Value> stack{root};
    while (!stack.empty()) {
      const Value term = stack.back();
      const size_t height = stack.size();
      if (!done(term))
        for (const Value& operand : nodes_[term.id].operands)
          if (!operand.known() && !done(operand)) stack.push_back(operand);
      if (stack.size() > height) continue;
      stack.pop_back();
      if (!done(term)) visit(term);
    }
  }

  // Every node below `root`, itself included, operands first.
  std::vector<Value> subterms(Value root) const;
  std::vector<Value> variables_in(Value root) const;

  // `replacements` also remembers the subterms rewritten, so it can serve many calls.
  Value substitute(Value root, Substitution& replacements);

 private:
  Value record(Operation operation, Value a, Value b, Value c) override;
  std::optional<Value> simplify(Operation operation, Value a, Value b, Value c);
  std::optional<Value> join_paths(Value a, Value b);
  bool opposite(Value a, Value b) const;

  std::vector<Node> nodes_{1};
  boost::unordered_flat_map<Node, uint32_t> ids_;
};

// The values of terms once their variables have values. A variable without one is 0.
class Valuation {
 public:
  explicit Valuation(const Terms& terms) : terms_(&terms) {}

  void clear() { values_.clear(); }
  void assign(Value variable, uint64_t bits);
  uint64_t operator()(Value term) const;

 private:
  const Terms* terms_;
  mutable std::vector<std::optional<uint64_t>> values_;
};

}  // namespace warpproof
