// herd7's C dialect: a function for each thread, whose pointer parameters are the locations.
#include <set>

#include "verifier/litmus/reader.hpp"

namespace warpproof::litmus {

namespace {

constexpr Access non_atomic = plain(value_bits / 8);

bool is_type_word(std::string_view word) {
  static const std::set<std::string_view> words{"int",  "unsigned", "long",  "short",   "char",
                                                "void", "volatile", "const", "_Atomic", "bool"};
  return words.contains(word) || word == "atomic_int" || word == "atomic_uint" || word == "atomic_long" ||
         word.ends_with("_t");
}

class FunctionReader {
 public:
  FunctionReader(Reader& reader, ThreadBuilder& thread)
      : reader_(reader), in_(reader.in), thread_(thread), ir_(thread.ir) {}

  void read() {
    for (in_.expect("("); !in_.accept(")"); in_.accept(",")) {
      skip_type();
      if (in_.peek() == ')') continue;
      const std::string_view name = in_.word("a parameter");
      parameters_.emplace(name, reader_.location(name).pointer());
    }
    in_.allow_ml_comments(false);
    for (in_.expect("{"); in_.peek() != '}';) statement();
    in_.allow_ml_comments(true);
    in_.expect("}");
  }

 private:
  bool skip_type() {
    if (!is_type_word(in_.peek_word())) return false;
    while (is_type_word(in_.peek_word()) || in_.peek() == '*') in_.take(std::max<size_t>(1, in_.peek_word().size()));
    return true;
  }

  Value condition() {
    Value holds;
    reader_.with_site(thread_, [&] {
      in_.expect("(");
      holds = ir_.nonzero(expression());
      in_.expect(")");
    });
    return holds;
  }

  void statement() {
    const Scanner::Nesting nesting(in_);
    if (in_.at("(* ") || in_.at("(*\n")) {
      in_.take(in_.rest().find("*)"));
      in_.expect("*)");
    } else if (in_.accept("{")) {
      while (!in_.accept("}")) statement();
    } else if (in_.accept_word("if")) {
      const Label otherwise = ir_.label(), done = ir_.label();
      ir_.jump(otherwise, ir_.invert(condition()));
      statement();
      ir_.jump(done);
      ir_.place(otherwise);
      if (in_.accept_word("else")) statement();
      ir_.place(done);
    } else if (in_.peek_word() == "while" || in_.peek_word() == "do") {
      loop();
    } else if (!in_.accept(";")) {
      reader_.with_site(thread_, [&] { simple_statement(); });
      in_.expect(";");
    }
  }

  void loop() {
    const Label again = ir_.label(), done = ir_.label();
    ir_.place(again);
    const bool body_first = in_.accept_word("do");
    if (body_first) statement();
    in_.expect_word("while");
    ir_.jump(done, ir_.invert(condition()));
    if (!body_first) statement();
    ir_.jump(again);
    ir_.place(done);
  }

  void simple_statement() {
    if (in_.accept("*")) {
      const Value pointer = unary();
      in_.expect("=");
      return ir_.store(pointer, expression(), non_atomic);
    }
    const bool declares = skip_type();
    Scanner ahead = in_;
    ahead.take(in_.peek_word().size());
    if (!declares && (!ahead.at("=") || ahead.at("=="))) return void(expression());
    do {
      const Value target = thread_.reg(in_.word("a variable"));
      if (in_.accept("=")) ir_.assign(target, expression());
    } while (declares && in_.accept(","));
  }

  Value widen(Value holds) { return ir_.resize(holds, value_bits); }

  Value combine(std::string_view symbol, Value a, Value b) {
    static const std::map<std::string_view, Op> operations{{"|", Op::Or},        {"^", Op::Xor},      {"&", Op::And},
                                                           {"+", Op::Add},       {"-", Op::Sub},      {"*", Op::Mul},
                                                           {"/", Op::DivSigned}, {"%", Op::RemSigned}};
    if (operations.contains(symbol)) return ir_.binary(operations.at(symbol), a, b);
    const Value holds = symbol == "==" || symbol == "!="  ? ir_.equal(a, b)
                        : symbol == "<" || symbol == ">=" ? ir_.less(a, b, true)
                                                          : ir_.less(b, a, true);
    return widen(symbol.size() == 2 && symbol != "==" ? ir_.invert(holds) : holds);
  }

  Value expression(unsigned weakest = 0) {
    const Scanner::Nesting nesting(in_);
    // Longer symbols come first, so that "&&" is not read as "&".
    constexpr std::pair<std::string_view, unsigned> operators[] = {
        {"||", 0}, {"&&", 1}, {"==", 5}, {"!=", 5}, {"<=", 6}, {">=", 6}, {"|", 2}, {"^", 3},
        {"&", 4},  {"<", 6},  {">", 6},  {"+", 7},  {"-", 7},  {"*", 8},  {"/", 8}, {"%", 8}};
    for (Value left = unary();;) {
      const auto* found = std::ranges::find_if(operators, [&](const auto& entry) { return in_.at(entry.first); });
      if (found == std::end(operators) || found->second < weakest) return left;
      in_.expect(found->first);
      if (found->second > 1) {
        left = combine(found->first, left, expression(found->second + 1));
        continue;
      }
      left = ir_.copy(widen(ir_.nonzero(left)));
      ir_.when(ir_.equal(left, found->first == "&&"),
               [&] { ir_.assign(left, widen(ir_.nonzero(expression(found->second + 1)))); });
    }
  }

  Value unary() {
    const Scanner::Nesting nesting(in_);
    if (in_.at_number()) return constant(in_.integer(), value_bits);
    if (in_.accept("*")) return ir_.load(unary(), non_atomic);
    if (in_.accept("!")) return widen(ir_.equal(unary(), 0));
    if (in_.accept("~")) return ir_.invert(unary());
    if (in_.accept("-")) return ir_.sub(constant(0, value_bits), unary());
    if (in_.accept("(")) {
      const bool cast = skip_type();
      const Value inner = cast ? Value{} : expression();
      in_.expect(")");
      return cast ? unary() : inner;
    }
    const std::string_view name = in_.word("an expression");
    if (in_.accept("(")) {
      const Value result = call(name);
      in_.expect(")");
      return result;
    }
    if (!thread_.has_register(name) && parameters_.contains(name)) return parameters_.at(name);
    if (!thread_.has_register(name)) in_.fail(std::string(name) + " is not declared");
    return thread_.reg(name);
  }

  Value next_argument() {
    in_.expect(",");
    return expression();
  }

  Order order() {
    static const std::map<std::string_view, Order> orders{
        {"memory_order_relaxed", Order::Relaxed},        {"memory_order_consume", Order::Acquire},
        {"memory_order_acquire", Order::Acquire},        {"memory_order_release", Order::Release},
        {"memory_order_acq_rel", Order::AcquireRelease}, {"memory_order_seq_cst", Order::Sequential}};
    if (!orders.contains(in_.peek_word())) in_.fail_expecting("a memory order");
    return orders.at(in_.word(""));
  }

  Scope scope() {
    static const std::map<std::string_view, Scope> scopes{{"thread_scope_block", Scope::Block},
                                                          {"thread_scope_cluster", Scope::Cluster},
                                                          {"thread_scope_device", Scope::Gpu},
                                                          {"thread_scope_system", Scope::System}};
    if (!in_.accept(",")) return Scope::System;
    if (!scopes.contains(in_.peek_word())) in_.fail_expecting("a thread scope");
    return scopes.at(in_.word(""));
  }

  Access ordering(bool stated, bool with_failure = false) {
    Access access{.order = Order::Sequential, .size = value_bits / 8};
    if (stated) in_.expect(","), access.order = order();
    if (with_failure) access.failure = stated ? (in_.expect(","), order()) : Order::Sequential;
    access.scope = scope();
    return access;
  }

  Value compare_exchange(Value pointer, bool stated) {
    in_.expect(",");
    const bool in_register = in_.accept("&");
    const Value holder = unary(), desired = next_argument();
    if (in_register && holder.known()) in_.fail("'&' needs a local variable");
    const Value expected = in_register ? holder : ir_.load(holder, non_atomic);
    const Value old = ir_.atomic(Update::CompareAndSwap, pointer, expected, desired, ordering(stated, true));
    const Value succeeded = ir_.equal(old, expected);
    ir_.when(ir_.invert(succeeded),
             [&] { in_register ? ir_.assign(holder, old) : ir_.store(holder, old, non_atomic); });
    return widen(succeeded);
  }

  Value call(std::string_view name) {
    static const std::map<std::string_view, Update> updates{
        {"atomic_exchange", Update::Exchange}, {"atomic_fetch_add", Update::Add}, {"atomic_fetch_sub", Update::Add},
        {"atomic_fetch_and", Update::And},     {"atomic_fetch_or", Update::Or},   {"atomic_fetch_xor", Update::Xor}};
    const Value nothing = constant(0, value_bits);
    if (name == "atomic_thread_fence") {
      const Order fence_order = order();
      ir_.fence(fence_order, scope());
      return nothing;
    }
    const bool stated = name.ends_with("_explicit");
    const std::string_view base = name.substr(0, name.size() - (stated ? 9 : 0));
    if (base != "atomic_load" && base != "atomic_store" && base != "atomic_compare_exchange_strong" &&
        !updates.contains(base))
      in_.fail("the function " + std::string(name) + " is not supported in C tests");
    const Value pointer = expression();
    if (base == "atomic_load") return ir_.load(pointer, ordering(stated));
    if (base == "atomic_compare_exchange_strong") return compare_exchange(pointer, stated);
    const Value value = next_argument();
    if (base == "atomic_store") return ir_.store(pointer, value, ordering(stated)), nothing;
    const Value amount = base == "atomic_fetch_sub" ? ir_.sub(nothing, value) : value;
    return ir_.atomic(updates.at(base), pointer, amount, {}, ordering(stated));
  }

  Reader& reader_;
  Scanner& in_;
  ThreadBuilder& thread_;
  Builder& ir_;
  std::map<std::string_view, Value> parameters_;
};

}  // namespace

void read_c_threads(Reader& reader) {
  do {
    const uint32_t index = reader.threads.size();
    reader.in.accept_word("void");
    reader.in.expect_word("P" + std::to_string(index));
    const uint32_t apart = 1 << 20 | index;
    FunctionReader(reader,
                   reader.add_thread(reader.in.peek() == '@' ? read_placement(reader) : Placement{apart, apart, apart}))
        .read();
  } while (!reader.at_condition());
}

}  // namespace warpproof::litmus
