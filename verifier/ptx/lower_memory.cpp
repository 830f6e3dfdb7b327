// Loads, stores, atomics, fences and address arithmetic.
#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

Value in_space(Builder& ir, Value pointer, Space space) {
  return ir.equal(ir.extract(pointer, address::space_shift, 8), uint64_t(space));
}

Value to_generic(Builder& ir, Value shared_address) {
  return ir.add(ir.resize(ir.resize(shared_address, 32), 64), address::tag(Space::Shared));
}

// A vector access is one unordered access per element, aligned as a whole.
void load_or_store(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const bool stores = instruction.opcode == "st";
  Access access = take_access(instruction, Order::Weak, Scope::System);
  access.read_only = instruction.take("nc") || instruction.opcode == "ldu";
  const Value pointer = lowering.pointer(instruction[stores ? 0 : 1], take_shared(instruction));
  const unsigned count = 1U << instruction.take_one({"", "v2", "v4", "v8"}).value_or(0);
  const Type type = instruction.type();
  const Operand& data = instruction[stores ? 1 : 0];
  if (type.width < 8 || (count > 1 && data.parts.size() != count)) throw NotSupported{};
  access.size = type.total_width() / 8;
  access.is_float = type.is_float();
  const Value start = count > 1 ? ir.copy(pointer) : pointer;
  for (unsigned i = 0; i < count; ++i) {
    const Operand& element = count > 1 ? data.parts[i] : data;
    const Value at = ir.add(start, uint64_t(i) * access.size);
    access.alignment = i == 0 ? access.size * count : access.size;
    if (stores) ir.store(at, lowering.read(element, type), access);
    else lowering.write(element, ir.load(at, access), type.is_signed());
  }
}

void atomic(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const Type type = instruction.type();
  Access access = take_access(instruction, Order::Relaxed, Scope::Gpu);
  access.reduction = instruction.opcode == "red";
  access.is_float = type.is_float();
  access.size = access.alignment = type.width / 8;
  if (access.size == 0) throw NotSupported{};
  const unsigned first = access.reduction ? 0 : 1;
  const Value pointer = lowering.pointer(instruction[first], take_shared(instruction));
  const bool keeps_subnormals = instruction.take("noftz") || type.format != Format::Single;
  const Update update = take_update(instruction);
  const Value a = lowering.read(instruction[first + 1], type);
  const Value b = update == Update::CompareAndSwap ? lowering.read(instruction[first + 2], type) : Value{};
  Value old;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    const auto perform = [&](Update how) {
      return ir.atomic(how, ir.add(pointer, uint64_t(lane) * access.size), ir.extract(a, lane * type.width, type.width),
                       b, access, type.format);
    };
    if (update == Update::FloatAdd && !keeps_subnormals) {
      // Only global memory flushes subnormals.
      const Value shared = in_space(ir, pointer, Space::Shared);
      old = ir.fresh(type.width);
      const Label global = ir.label(), done = ir.label();
      ir.jump(global, ir.invert(shared));
      ir.assign(old, perform(Update::FloatAdd));
      ir.jump(done);
      ir.place(global);
      ir.assign(old, perform(Update::FloatAddFlushing));
      ir.place(done);
    } else {
      old = lane ? ir.concatenate(perform(update), old) : perform(update);
    }
  }
  if (!access.reduction) lowering.write(instruction[0], old);
}

void fence(Lowering& lowering, Decoded& instruction) {
  if (instruction.opcode == "membar") {
    constexpr Scope scopes[] = {Scope::Block, Scope::Gpu, Scope::System};
    return lowering.ir.fence(Order::Sequential, scopes[instruction.require_one({"cta", "gl", "sys"})]);
  }
  // These order accesses through other proxies or an mbarrier's initialisation. Leaving them out
  // can only add behaviours.
  if (instruction.take_one({"proxy", "mbarrier_init"})) {
    take_access(instruction, Order::Weak, Scope::Gpu);
    take_shared(instruction);
    instruction.take_one({"alias", "async"});
    return;
  }
  const Access access = take_access(instruction, Order::AcquireRelease, Scope::Gpu);
  lowering.ir.fence(access.order, access.scope);
}

std::optional<Value> address_arithmetic(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const std::string_view opcode = instruction.opcode;
  const auto source = [&] { return lowering.read(instruction[1], 64); };
  const auto rank = [&] { return ir.extract(source(), address::rank_shift, 32 - address::rank_shift); };
  const auto own_rank = [&] { return ir.resize(ir.add(lowering.cluster_rank(), 1), 32 - address::rank_shift); };
  if (opcode == "cvta") {
    const bool from_generic = instruction.take("to");
    if (!take_shared(instruction)) return source();
    return from_generic ? ir.resize(source(), 32) : to_generic(ir, source());
  }
  if (opcode == "isspacep") {
    if (instruction.take("shared::cluster")) return in_space(ir, source(), Space::Shared);
    if (instruction.take_one({"shared", "shared::cta"}))
      return ir.both(in_space(ir, source(), Space::Shared),
                     ir.either(ir.equal(rank(), 0), ir.equal(rank(), own_rank())));
    constexpr Space spaces[] = {Space::Global, Space::Local, Space::Parameter};
    return in_space(ir, source(), spaces[instruction.require_one({"global", "local", "param"})]);
  }
  if (opcode == "mapa") {
    take_shared(instruction);
    const Value mapped = ir.binary(Op::ShiftLeft, ir.add(lowering.read(instruction[2], 32), 1), address::rank_shift);
    return ir.either(ir.binary(Op::And, source(), ~(31ULL << address::rank_shift)), ir.resize(mapped, 64));
  }
  if (opcode == "getctarank") {
    take_shared(instruction);
    return ir.add(ir.select(ir.equal(rank(), 0), own_rank(), rank()), ~0ULL);
  }
  return std::nullopt;
}

}  // namespace

Access take_access(Decoded& instruction, Order order, Scope scope) {
  Access access{order, scope};
  if (const auto index = instruction.take_one({"weak", "relaxed", "acquire", "release", "acq_rel", "sc"}))
    access.order = Order(*index);
  if (const auto index = instruction.take_one({"cta", "cluster", "gpu", "sys"})) access.scope = Scope(*index);
  if (instruction.take_one({"volatile", "mmio"})) access = {.order = Order::Relaxed, .is_volatile = true};
  instruction.ignore_cache_hints();
  return access;
}

bool take_shared(Decoded& instruction) {
  instruction.take_one({"global", "local", "const", "param", "param::entry", "param::func"});
  return instruction.take_one({"shared", "shared::cta", "shared::cluster"}).has_value();
}

Update take_update(Decoded& instruction) {
  const Type type = instruction.type();
  if (const auto largest = instruction.take_one({"min", "max"})) {
    if (type.is_float()) return *largest ? Update::FloatMax : Update::FloatMin;
    return Update(unsigned(*largest ? Update::MaxSigned : Update::MinSigned) + !type.is_signed());
  }
  if (const auto down = instruction.take_one({"inc", "dec"})) return *down ? Update::Decrement : Update::Increment;
  const auto update = Update(instruction.require_one({"exch", "cas", "add", "and", "or", "xor"}));
  return update == Update::Add && type.is_float() ? Update::FloatAdd : update;
}

bool lower_memory(Lowering& lowering, Decoded& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "ld" || opcode == "st" || opcode == "ldu") {
    load_or_store(lowering, instruction);
  } else if (opcode == "atom" || opcode == "red") {
    atomic(lowering, instruction);
  } else if (opcode == "fence" || opcode == "membar") {
    fence(lowering, instruction);
  } else if (opcode == "prefetch") {
    take_shared(instruction);
    instruction.take_one({"L1", "L2"});
    instruction.ignore_cache_hints();
  } else if (const auto result = address_arithmetic(lowering, instruction)) {
    lowering.write(instruction[0], *result);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpproof::ptx
