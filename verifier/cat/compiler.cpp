// Evaluates a .cat file's definitions to a graph of relation operators.
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "verifier/cat/model.hpp"
#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cat {

namespace {

namespace fs = std::filesystem;

constexpr size_t max_nodes = 5'000, max_expansions = 200'000, max_call_depth = 64;

struct UndefinedName : InputError {
  using InputError::InputError;
};

// A set and its identity relation are one node, but `~` has to tell them apart.
struct Typed {
  NodeId node = 0;
  bool is_set = false;
};

// Bindings form a list, so a function keeps the environment it was defined in.
struct Binding;
using Environment = std::shared_ptr<const Binding>;
struct Binding {
  std::string name;
  Environment outer;
  Typed value{};
  const Definition* function = nullptr;
  const Statement* procedure = nullptr;
  std::string file{};
};

Environment extend(Binding binding) { return std::make_shared<const Binding>(std::move(binding)); }

class Compiler {
 public:
  Model compile(std::string_view text, const std::string& path) && {
    Environment environment;
    run_file(built_in_file("models/include/basics.cat").value_or(""), "basics.cat", environment);
    run_file(text, path, environment);
    model_.name = fs::path(path).stem();
    summarise();
    return std::move(model_);
  }

 private:
  [[noreturn]] void fail(unsigned line, const std::string& cause) const { throw InputError(file_, line, cause); }

  template <class Body>
  void within_file(const std::string& file, Body body) {
    struct Restore {
      Compiler& compiler;
      std::string file;
      ~Restore() { compiler.file_ = std::move(file), --compiler.depth_; }
    } const restore{*this, std::exchange(file_, file)};
    if (++depth_ > max_call_depth) fail(1, "includes or calls nest deeper than the limit of 64");
    body();
  }

  void run_file(std::string_view text, const std::string& path, Environment& environment) {
    within_file(path, [&] {
      for (const Statement& statement :
           *parsed_.emplace_back(std::make_unique<std::vector<Statement>>(parse(text, path))))
        run(statement, environment);
    });
  }

  void include(const Statement& statement, Environment& environment) {
    // herd7's versions of these enumerate coherence orders, which the engines do themselves.
    const bool orders_writes = statement.name.starts_with("cos.") || statement.name.starts_with("cos-");
    includes_coherence_ |= orders_writes;
    if (orders_writes || statement.name == "stdlib.cat" || !included_.insert(statement.name).second) return;
    const fs::path beside = fs::path(file_).parent_path() / statement.name;
    if (!file_.starts_with("built-in ") && fs::exists(beside)) return run_file(read_text(beside), beside, environment);
    for (const char* folder : {"models/", "models/include/"})
      if (const auto text = built_in_file(folder + statement.name))
        return run_file(*text, "built-in " + statement.name, environment);
    fail(statement.line, "cannot find the included file " + beside.string());
  }

  void run(const Statement& statement, Environment& environment) {
    switch (statement.kind) {
      case Statement::Let: environment = define(statement.expression, environment); break;
      case Statement::Include: include(statement, environment); break;
      case Statement::Procedure:
        environment = extend({statement.name, environment, {}, nullptr, &statement, file_});
        break;
      case Statement::Call: {
        const Binding* callee = statement.expression.kind == Expression::Call
                                    ? find(statement.expression.parts[0].text, environment)
                                    : nullptr;
        if (!callee || !callee->procedure) fail(statement.line, "'call' needs a procedure and its arguments");
        Environment inner = pass(statement.expression, callee->procedure->parameters, environment, callee->outer);
        within_file(callee->file, [&] {
          for (const Statement& step : callee->procedure->body) run(step, inner);
        });
        break;
      }
      case Statement::Check: {
        if (statement.negated != statement.flag)
          fail(statement.line,
               statement.flag ? "a flag without '~' is not supported" : "an axiom with '~' is not supported");
        const std::string where = file_ + ":" + std::to_string(statement.line);
        const NodeId relation = evaluate(statement.expression, environment).node;
        (statement.flag ? model_.flags : model_.axioms)
            .push_back({statement.test, relation, statement.name.empty() ? where : statement.name, where});
      }
    }
  }

  static const Binding* find(const std::string& name, const Environment& environment) {
    const Binding* binding = environment.get();
    while (binding && binding->name != name) binding = binding->outer.get();
    return binding;
  }

  Environment pass(const Expression& call, const std::vector<std::string>& parameters, const Environment& caller,
                   Environment callee) {
    if (call.parts.size() != parameters.size() + 1)
      fail(call.line, call.parts[0].text + " takes " + std::to_string(parameters.size()) + " arguments");
    for (size_t i = 0; i < parameters.size(); ++i)
      callee = extend({parameters[i], callee, evaluate(call.parts[i + 1], caller)});
    return callee;
  }

  Environment define(const Expression& let, const Environment& outer) {
    if (let.recursive) return define_recursively(let, outer);
    Environment inner = outer;
    for (const Definition& definition : let.definitions) {
      if (!definition.parameters.empty()) {
        inner = extend({definition.name, inner, {}, &definition, nullptr, file_});
        continue;
      }
      const Typed value = evaluate(definition.body, outer);
      std::string& name = model_.nodes[value.node].name;
      if (name.empty() && value.node != 0) name = definition.name;
      inner = extend({definition.name, inner, value});
    }
    return inner;
  }

  Environment define_recursively(const Expression& let, Environment environment) {
    const uint32_t group = model_.groups.size();
    if (defining_group_) fail(let.line, "'let rec' inside 'let rec' is not supported");
    if (first_group_bit + group == 64) fail(let.line, "more than the limit of 58 'let rec' groups");
    const NodeId first = model_.nodes.size();
    defining_group_ = 1ULL << (first_group_bit + group);
    std::vector<NodeId> members;
    for (const Definition& definition : let.definitions) {
      members.push_back(model_.nodes.size());
      model_.nodes.push_back(
          {.kind = Node::Recursive, .group = group, .inputs = defining_group_, .name = definition.name});
      environment = extend({definition.name, environment, {members.back()}});
    }
    model_.groups.push_back(members);
    Inputs inputs = 0;
    for (size_t i = 0; i < members.size(); ++i) {
      const auto [body, is_set] = evaluate(let.definitions[i].body, environment);
      environment = extend({let.definitions[i].name, environment, {members[i], is_set}});
      model_.nodes[members[i]].left = body;
      inputs |= model_.nodes[body].inputs;
    }
    for (NodeId node = first; node < model_.nodes.size(); ++node)
      if (model_.nodes[node].inputs & defining_group_) model_.nodes[node].inputs |= inputs;
    defining_group_ = 0;
    return environment;
  }

  NodeId make(Node::Kind kind, NodeId left, NodeId right = 0, const Primitive* primitive = nullptr) {
    if (kind == Node::Union && (left == 0 || right == 0 || left == right)) return std::max(left, right);
    if (kind == Node::Difference && right == 0) return left;
    const bool binary = kind == Node::Intersection || kind == Node::Sequence || kind == Node::Product;
    if (!primitive && (left == 0 || (binary && right == 0))) return 0;
    // Coherence is transitive as the engines choose it.
    const Primitive* operand = model_.nodes[left].primitive;
    if (kind == Node::Closure && operand && operand->choice == Choice::Coherence) return left;

    const auto [entry, fresh] = shared_.try_emplace({kind, left, right, primitive}, model_.nodes.size());
    if (!fresh) return entry->second;
    Node node{kind, left, right, primitive, 0, model_.nodes[left].inputs | model_.nodes[right].inputs};
    if (primitive) {
      node.inputs = 1ULL << events_bit | (primitive->choice ? input_of(*primitive->choice) : 0);
      node.name = primitive->name;
    }
    node.is_set = primitive ? primitive->member != nullptr
                            : kind == Node::Domain || (kind != Node::Product && model_.nodes[left].is_set &&
                                                       (right == 0 || model_.nodes[right].is_set));
    model_.nodes.push_back(node);
    return entry->second;
  }

  NodeId all_events() { return make(Node::Primitive, 0, 0, find_primitive("_")); }

  NodeId subtract(NodeId from, NodeId taken, unsigned line) {
    if (model_.nodes[taken].inputs & defining_group_) fail(line, "a 'let rec' name under '\\' or '~' is not supported");
    return make(Node::Difference, from, taken);
  }

  // The empty value and a name still being defined can be either.
  void require_set(Typed operand, const Expression& user) const {
    if (operand.node != 0 && !operand.is_set && !(model_.nodes[operand.node].inputs & defining_group_))
      fail(user.line, "'" + user.text + "' needs a set here, not a relation");
  }

  Typed apply_binary(const Expression& expression, Typed left, Typed right) {
    const bool is_set = left.is_set || right.is_set;
    switch (expression.text[0]) {
      case '\\': return {subtract(left.node, right.node, expression.line), left.is_set};
      case '&': return {make(Node::Intersection, left.node, right.node), is_set};
      case '|':
        return {make(Node::Union, left.node, right.node),
                left.node && right.node ? is_set : (left.node ? left : right).is_set};
      case ';': return {make(Node::Sequence, left.node, right.node)};
      default:
        require_set(left, expression);
        require_set(right, expression);
        return {make(Node::Product, left.node, right.node)};
    }
  }

  Typed apply_operator(const Expression& expression, const Environment& environment) {
    const Typed left = evaluate(expression.parts[0], environment);
    if (expression.parts.size() == 2) return apply_binary(expression, left, evaluate(expression.parts[1], environment));
    switch (expression.text[0]) {
      case '~': {
        const NodeId all = left.is_set ? all_events() : make(Node::Product, all_events(), all_events());
        return {subtract(all, left.node, expression.line), left.is_set};
      }
      case '?': return {make(Node::Union, left.node, all_events())};
      case '+': return {make(Node::Closure, left.node)};
      case '*': return {make(Node::Union, make(Node::Closure, left.node), all_events())};
      case '^': return {make(Node::Inverse, left.node)};
      default: return require_set(left, expression), Typed{left.node};
    }
  }

  Typed call(const Expression& expression, const Environment& environment) {
    const std::string& name = expression.parts[0].text;
    const Binding* callee = find(name, environment);
    if (!callee && (name == "domain" || name == "range") && expression.parts.size() == 2) {
      const NodeId relation = evaluate(expression.parts[1], environment).node;
      return {make(Node::Domain, name == "range" ? make(Node::Inverse, relation) : relation), true};
    }
    if (!callee)
      throw UndefinedName(file_, expression.line, "the function '" + name + "' is not defined or not supported");
    if (!callee->function) fail(expression.line, "'" + name + "' is not a function");
    const Environment inner = pass(expression, callee->function->parameters, environment, callee->outer);
    Typed result;
    within_file(callee->file, [&] { result = evaluate(callee->function->body, inner); });
    return result;
  }

  Typed evaluate(const Expression& expression, const Environment& environment) {
    if (++expansions_ > max_expansions || model_.nodes.size() > max_nodes)
      fail(expression.line, "the model is larger than the limit of 5,000 operators");
    switch (expression.kind) {
      case Expression::Empty: return {0, expression.text == "{"};
      case Expression::Operator: return apply_operator(expression, environment);
      case Expression::Call: return call(expression, environment);
      case Expression::Let: return evaluate(expression.parts[0], define(expression, environment));
      case Expression::Try: try { return evaluate(expression.parts[0], environment);
        } catch (const UndefinedName&) {
          return evaluate(expression.parts[1], environment);
        }
      case Expression::Name: break;
    }
    if (const Binding* binding = find(expression.text, environment)) {
      if (binding->function || binding->procedure)
        fail(expression.line, "passing the function '" + expression.text + "' is not supported");
      return binding->value;
    }
    if (const Primitive* primitive = find_primitive(expression.text))
      return {make(Node::Primitive, 0, 0, primitive), primitive->member != nullptr};
    throw UndefinedName(file_, expression.line, "'" + expression.text + "' is not defined or not supported");
  }

  void summarise() {
    std::vector<uint64_t> shape;
    std::map<NodeId, uint64_t> numbers;
    bool scoped = false;
    const std::function<void(NodeId)> describe = [&](NodeId id) {
      const auto [entry, fresh] = numbers.try_emplace(id, numbers.size());
      shape.push_back(entry->second);
      const Node& node = model_.nodes[id];
      if (!fresh || id == 0) return;
      shape.push_back(node.primitive ? fingerprint_all(node.primitive->name).low : uint64_t(node.kind));
      scoped |= node.primitive == find_primitive("sr");
      describe(node.left);
      describe(node.right);
    };
    for (const auto* list : {&model_.axioms, &model_.flags}) {
      shape.push_back(list->size());
      for (const Axiom& axiom : *list) {
        shape.push_back(uint64_t(axiom.test));
        describe(axiom.relation);
        model_.inputs |= model_.nodes[axiom.relation].inputs;
      }
    }
    model_.total_coherence = includes_coherence_ || !scoped;
    shape.push_back(model_.total_coherence);
    model_.structure = fingerprint_all(shape);
  }

  Model model_;
  std::string file_;
  std::vector<std::unique_ptr<std::vector<Statement>>> parsed_;
  std::map<std::tuple<Node::Kind, NodeId, NodeId, const Primitive*>, NodeId> shared_;
  std::set<std::string> included_;
  bool includes_coherence_ = false;
  Inputs defining_group_ = 0;
  size_t expansions_ = 0, depth_ = 0;
};

}  // namespace

Model compile_model(std::string_view text, const std::string& path) { return Compiler().compile(text, path); }

}  // namespace warpproof::cat
