// A memory model, compiled: functions are expanded and equal subexpressions shared.
#pragma once

#include <memory>

#include "verifier/cat/syntax.hpp"
#include "verifier/graph/graph.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof::cat {

using NodeId = uint32_t;

// What a node's value depends on, as bits: each Choice, the events, and each `let rec` group.
using Inputs = uint64_t;
constexpr Inputs input_of(Choice choice) { return 1ULL << unsigned(choice); }
constexpr unsigned events_bit = choice_count, first_group_bit = choice_count + 1;

struct Node {
  enum Kind : uint8_t {
    Empty,
    Primitive,
    Union,
    Intersection,
    Difference,
    Sequence,
    Product,
    Inverse,
    Closure,
    Domain,
    Recursive,  // the least solution of node = left, within `group`
  } kind = Empty;
  NodeId left = 0, right = 0;
  const warpproof::Primitive* primitive = nullptr;
  uint32_t group = 0;
  Inputs inputs = 0;
  bool is_set = false;
  std::string name{};  // of the first definition that has this value
};

// An execution is consistent if every axiom's relation passes its test. A flag is raised by a
// consistent execution in which its relation fails the test.
struct Axiom {
  Test test;
  NodeId relation;
  std::string name;
  std::string where;

  bool reports_race() const;
};

struct Model {
  std::string name;
  std::vector<Node> nodes{1};
  std::vector<std::vector<NodeId>> groups;
  std::vector<Axiom> axioms, flags;
  // Scoped models leave racing writes unordered, unless they include "cos.cat".
  bool total_coherence = true;
  Inputs inputs = 0;
  // Equal for models that differ only in comments, names and layout.
  Fingerprint structure;

  bool uses(Choice choice) const { return inputs & input_of(choice); }
};

// A built-in name or the path of a .cat file. Each is read once. Throws InputError.
const Model& load_model(const std::string& name_or_path);
Model compile_model(std::string_view text, const std::string& path);
std::vector<std::string> built_in_models();

}  // namespace warpproof::cat
