// Lowers one PTX function, with everything it calls, to one routine. What each instruction means
// is in the lower_*.cpp files; an instruction they cannot express becomes a Fail, which matters
// only if some execution reaches it.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <set>

#include "verifier/ir/builder.hpp"
#include "verifier/ptx/linker.hpp"

namespace warpproof::ptx {

enum class Role : uint8_t { Host, Kernel, Predicate };

Routine lower(Linker& linker, const Module& module, const Function& function, Role role);

// A numeric operand as a value of `type`.
uint64_t immediate(const Operand& operand, Type type);

// Thrown while lowering an instruction, with the reason it is not supported.
struct NotSupported {
  std::string reason{};
};

// One instruction. Lowering must account for every modifier, type and operand, so none is ignored by accident.
class Decoded {
 public:
  explicit Decoded(const Statement& statement);

  std::string_view opcode;

  bool take(std::string_view modifier);
  // The index of the first of `choices` that is present.
  std::optional<unsigned> take_one(std::initializer_list<std::string_view> choices);
  unsigned require_one(std::initializer_list<std::string_view> choices);
  void ignore_cache_hints();
  void ignore_operands() { operands_read_ = size_; }
  void check_modifiers_taken() const;
  void check_all_taken() const;

  Type type(unsigned index = 0) const;
  size_t size() const { return size_; }
  const Operand& operator[](size_t index) const;

 private:
  const Statement& statement_;
  std::vector<std::string_view> modifiers_;
  std::vector<Type> types_;
  size_t size_;
  mutable size_t types_read_ = 1, operands_read_ = 0;
};

class Lowering {
 public:
  Lowering(Linker& linker, const Module& module, Routine& routine, Role role);
  void lower_entry(const Function& function);

  Builder ir;

  Value read(const Operand& operand, Type type);
  Value read(const Operand& operand, unsigned width) { return read(operand, Type{Type::Bits, uint8_t(width)}); }
  // Extends to the register's width.
  void write(const Operand& operand, Value value, bool is_signed = false);
  Value pointer(const Operand& address, bool shared);
  // The variable of an unoptimised frame that is at this offset from a stack pointer.
  std::optional<Value> in_frame(std::string_view base, uint64_t offset) const;
  bool is_predicate(const Operand& operand) {
    return operand.kind == Operand::Name && binding(operand).value.width == 1;
  }
  bool module_has(std::string_view text);
  Value in_constant_memory(Value pointer);
  Value special(Special which) const { return specials_[unsigned(which)]; }
  Value lane();
  Value cluster_rank();
  Value undefined(unsigned width) { return ir.emit(Opcode::Undefined, 0, {}, width).result; }
  Value new_region(uint64_t size);
  Value carry();
  void unsupported(const std::string& message);
  // A fault, in the cases that PTX gives no meaning.
  void forbid(Value condition, const std::string& message);

  // The factors of a product that may be fused into the addition that uses `operand`.
  void note_product(const Operand& operand, Value a, Value b);
  std::optional<std::pair<Value, Value>> product(const Operand& operand) const;

  struct CopyQueue {
    Value entries, head, tail, group;
  };
  const CopyQueue& copy_queue() const { return copy_queue_; }

 private:
  struct Binding {
    Value value;  // a register, or the constant address of a variable
    uint32_t size = 0;
  };
  struct Names {
    boost::unordered_flat_map<std::string_view, Binding> bindings;
    boost::unordered_flat_map<std::string_view, Label> labels;
    std::vector<const Declaration*> families;
  };
  struct Frame {
    const Function* function;
    Label end;
    std::deque<Names> scopes{};
    std::vector<uint32_t> regions{};
    std::map<uint64_t, Value> variables{};  // by their offsets from %SP, in an unoptimised frame
    boost::unordered_flat_map<std::string_view, std::pair<Value, Value>> products{};
  };

  // lowering.cpp
  void lower_block(const std::vector<Statement>& body);
  void declare(const Declaration& declared);
  void lower_guarded(const Statement& statement);
  bool lower_control(Decoded& instruction);
  void note_directive(std::string_view text);
  std::optional<Binding> lookup(std::string_view name);
  Binding binding(const Operand& operand);
  Label label(const Operand& operand);

  // lower_frame.cpp
  Value lay_out_local(const Declaration& declared);
  bool lower_frame_address(const Statement& statement);

  // lower_special.cpp
  std::optional<Value> special_register(std::string_view name);
  Value thread_in_block();
  Value clock();
  Value property(Value low, Value high, std::array<Value, 2> examples);

  // lower_calls.cpp
  size_t work() { return statements_ + ir.routine().code.size(); }
  void lower_call(Decoded& instruction);
  void call(const Function& callee, const std::vector<Binding>& results, const std::vector<Binding>& arguments);
  void inline_body(const Function& callee, const std::vector<Binding>& results, const std::vector<Binding>& arguments);
  std::optional<Value> intrinsic(const Function& callee, const std::vector<Value>& arguments);
  std::optional<Value> annotation(std::string_view name, const std::array<Value, 4>& arguments);

  Linker& linker_;
  const Module& module_;
  Role role_;
  std::deque<Frame> frames_;
  std::vector<Value> specials_;
  uint32_t top_region_ = 0;
  size_t statements_ = 0;
  size_t recursive_work_ = 0;  // done within recursive calls that have ended
  std::optional<size_t> recursion_start_;
  // Inlining meets a statement many times, and throwing is slow.
  boost::unordered_flat_map<const Statement*, std::string> refusals_;
  std::optional<std::vector<std::pair<const Function*, uint64_t>>> pointer_targets_;
  Value carry_, time_;
  std::set<uint32_t> shared_variables_;
  std::map<std::string_view, bool> module_has_;
  CopyQueue copy_queue_;
};

// Each returns false if the instruction is not of its family.
bool lower_integer(Lowering& lowering, Decoded& instruction);
bool lower_bits(Lowering& lowering, Decoded& instruction);
bool lower_float(Lowering& lowering, Decoded& instruction);
bool lower_comparison(Lowering& lowering, Decoded& instruction);
bool lower_conversion(Lowering& lowering, Decoded& instruction);
bool lower_memory(Lowering& lowering, Decoded& instruction);
bool lower_barrier(Lowering& lowering, Decoded& instruction);
bool lower_warp(Lowering& lowering, Decoded& instruction);
bool lower_async_copy(Lowering& lowering, Decoded& instruction);

// Shared by several families.
Access take_access(Decoded& instruction, Order order, Scope scope);
// Allows only what ptxas does. The first of `orders` is the default.
Access take_valid_access(Decoded& instruction, std::initializer_list<Order> orders, Scope scope);
Value in_space(Builder& ir, Value pointer, Space space);
Value in_own_block(Lowering& lowering, Value pointer);
// Waits for the rest of the warp, and orders no memory.
void converge(Lowering& lowering, bool aligned);
bool take_shared(Decoded& instruction);
Update take_update(Decoded& instruction);
Value saturate(Algebra& algebra, Value value, Format format);
constexpr uint32_t copy_queue_bytes = 128 * 32;

}  // namespace warpproof::ptx
