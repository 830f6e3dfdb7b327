// herd7's X86 dialect: Intel syntax, destination first.
#include <set>

#include "verifier/litmus/reader.hpp"

namespace warpproof::litmus {

namespace {

constexpr Access ordinary{.order = Order::Relaxed, .size = value_bits / 8};

struct Operand {
  Value value;  // a constant, a register, or the address
  bool in_memory = false;
};

class InstructionReader {
 public:
  InstructionReader(Reader& reader, ThreadBuilder& thread)
      : reader_(reader), in_(reader.in), thread_(thread), ir_(thread.ir) {}

  void read() {
    static const std::map<std::string_view, Order> fences{
        {"MFENCE", Order::Sequential}, {"LFENCE", Order::Acquire}, {"SFENCE", Order::Release}};
    static const std::map<std::string_view, Update> updates{
        {"ADD", Update::Add},  {"INC", Update::Add}, {"DEC", Update::Add}, {"SUB", Update::Add},
        {"XADD", Update::Add}, {"AND", Update::And}, {"OR", Update::Or},   {"XOR", Update::Xor}};
    std::string opcode = word();
    const bool locked = opcode == "LOCK";
    if (locked) in_.accept(";"), opcode = word();
    if (fences.contains(opcode)) return ir_.fence(fences.at(opcode), Scope::System);
    if (opcode == "JMP" || opcode == "JE" || opcode == "JNE") {
      const Value zero = ir_.nonzero(zero_flag());
      return thread_.jump(in_.word("a label"),
                          opcode == "JMP"  ? truth(true)
                          : opcode == "JE" ? zero
                                           : ir_.invert(zero),
                          in_);
    }
    if (opcode != "MOV" && opcode != "XCHG" && opcode != "CMP" && opcode != "CMPXCHG" && !updates.contains(opcode))
      in_.fail("the instruction " + opcode + " is not supported in X86 tests");
    Operand target = operand(), source{constant(1, value_bits)};
    if (opcode != "INC" && opcode != "DEC") in_.expect(","), source = operand();
    if (opcode == "MOV") return put(target, get(source));
    if (opcode == "CMP") return set_zero_flag(ir_.sub(get(target), get(source)));
    if (opcode == "XCHG") {
      if (source.in_memory) std::swap(source, target);
      return put(source, modify(target, Update::Exchange, get(source), {}, true));
    }
    if (opcode == "CMPXCHG") {
      const Value accumulator = thread_.reg("EAX"),
                  old = modify(target, Update::CompareAndSwap, accumulator, get(source), locked);
      set_zero_flag(ir_.sub(old, accumulator));
      return ir_.assign(accumulator, old);
    }
    Value amount = ir_.copy(get(source));
    if (opcode == "SUB" || opcode == "DEC") amount = ir_.sub(constant(0, value_bits), amount);
    const Value old = modify(target, updates.at(opcode), amount, {}, locked);
    set_zero_flag(updated(ir_, updates.at(opcode), {}, old, amount));
    if (opcode == "XADD") put(source, old);
  }

 private:
  std::string word() { return register_name(Dialect::X86, in_.word("an instruction or a register")); }
  Value zero_flag() { return thread_.reg("zero flag"); }
  void set_zero_flag(Value result) { ir_.assign(zero_flag(), ir_.equal(result, 0)); }

  Operand operand() {
    static const std::set<std::string_view> registers{"EAX", "EBX", "ECX", "EDX", "ESI", "EDI", "EBP", "ESP"};
    const bool in_memory = in_.accept("[");
    Value value;
    if (in_.accept("$") || in_.at_number()) value = constant(in_.integer(), value_bits);
    else if (registers.contains(register_name(Dialect::X86, in_.peek_word()))) value = thread_.reg(word());
    else value = reader_.location(in_.word("an operand")).pointer();
    if (in_memory) in_.expect("]");
    return {value, in_memory};
  }

  Value get(Operand from) { return from.in_memory ? ir_.load(from.value, ordinary) : from.value; }

  void put(Operand to, Value value) {
    if (to.in_memory) return ir_.store(to.value, value, ordinary);
    if (to.value.known()) in_.fail("a constant cannot be written");
    ir_.assign(to.value, value);
  }

  Value modify(Operand target, Update update, Value a, Value b, bool locked) {
    if (locked && target.in_memory) return ir_.atomic(update, target.value, a, b, ordinary);
    const Value old = ir_.copy(get(target));
    put(target, updated(ir_, update, {}, old, a, b));
    return old;
  }

  Reader& reader_;
  Scanner& in_;
  ThreadBuilder& thread_;
  Builder& ir_;
};

}  // namespace

void read_x86_threads(Reader& reader) {
  const auto apart = [](Reader& from) {
    const uint32_t index = from.threads.size();
    return Placement{index, index, index};
  };
  read_table(reader, apart, [](Reader& from, ThreadBuilder& thread) { InstructionReader(from, thread).read(); });
}

}  // namespace warpproof::litmus
