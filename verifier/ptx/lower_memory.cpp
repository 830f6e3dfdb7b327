// Loads, stores, atomics, fences and address arithmetic.
#include <algorithm>

#include "verifier/ptx/lowering.hpp"

namespace warpproof::ptx {

namespace {

constexpr unsigned rank_bits = 32 - address::rank_shift;

Value rank_in(Builder& ir, Value pointer) { return ir.extract(pointer, address::rank_shift, rank_bits); }
Value own_rank(Lowering& lowering) {
  return lowering.ir.resize(lowering.ir.add(lowering.cluster_rank(), 1), rank_bits);
}

Value take_pointer(Lowering& lowering, Decoded& instruction, unsigned index, Access& access) {
  access.global_only = instruction.take("global");
  const bool anywhere_in_cluster = instruction.take("shared::cluster"), in_block = take_shared(instruction);
  const Value pointer = lowering.pointer(instruction[index], anywhere_in_cluster || in_block);
  if (in_block && lowering.module_has("mapa"))
    lowering.forbid(lowering.ir.invert(in_own_block(lowering, pointer)),
                    "the shared memory of another block needs .shared::cluster");
  return pointer;
}

// The parts of one instruction have no order among them, so they cannot be a sequence of acquires or releases.
void check_parts(const Access& access, unsigned parts) {
  if (parts > 1 && access.order > Order::Relaxed)
    throw NotSupported{"a vector that acquires or releases is not modelled"};
}

Value to_generic(Builder& ir, Value shared_address) {
  return ir.add(ir.resize(ir.resize(shared_address, 32), 64), address::tag(Space::Shared));
}

// A vector access is one unordered access per element, aligned as a whole.
void load_or_store(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const bool stores = instruction.opcode == "st";
  Access access = take_valid_access(
      instruction, {Order::Weak, Order::Relaxed, stores ? Order::Release : Order::Acquire}, Scope::System);
  access.read_only = instruction.take("nc") || instruction.opcode == "ldu";
  const Value pointer = take_pointer(lowering, instruction, stores ? 0 : 1, access);
  const unsigned count = 1U << instruction.take_one({"", "v2", "v4", "v8"}).value_or(0);
  const Type type = instruction.type();
  const Operand& data = instruction[stores ? 1 : 0];
  if (type.width < 8 || (count > 1 && data.parts.size() != count)) throw NotSupported{};
  check_parts(access, count);
  access.size = type.total_width() / 8;
  access.is_float = type.is_float();
  // The compiler has aligned its own slots within a frame that is no longer in one piece.
  const bool aligned = lowering.in_frame(instruction[stores ? 0 : 1].name, 0).has_value();
  const Value start = count > 1 ? ir.copy(pointer) : pointer;
  for (unsigned i = 0; i < count; ++i) {
    const Operand& element = count > 1 ? data.parts[i] : data;
    const Value at = ir.add(start, uint64_t(i) * access.size);
    access.alignment = aligned ? 1 : i == 0 ? access.size * count : access.size;
    if (stores) ir.store(at, lowering.read(element, type), access);
    else lowering.write(element, ir.load(at, access), type.is_signed());
  }
}

void atomic(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const Type type = instruction.type();
  const bool reduction = instruction.opcode == "red";
  Access access =
      reduction ? take_valid_access(instruction, {Order::Relaxed, Order::Release}, Scope::Gpu)
                : take_valid_access(
                      instruction, {Order::Relaxed, Order::Acquire, Order::Release, Order::AcquireRelease}, Scope::Gpu);
  check_parts(access, type.lanes);
  access.reduction = reduction;
  access.is_float = type.is_float();
  access.size = type.width / 8;
  if (access.size == 0) throw NotSupported{};
  const unsigned first = access.reduction ? 0 : 1;
  const Value pointer = take_pointer(lowering, instruction, first, access);
  const bool keeps_subnormals = instruction.take("noftz") || type.format != Format::Single;
  const Update update = take_update(instruction);
  const Value a = lowering.read(instruction[first + 1], type);
  const Value b = update == Update::CompareAndSwap ? lowering.read(instruction[first + 2], type) : Value{};
  Value old;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    access.alignment = lane == 0 ? type.total_width() / 8 : access.size;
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
  // No instruction that can be read uses another proxy.
  if (instruction.take("proxy")) {
    take_shared(instruction);
    instruction.require_one({"alias", "async"});
    return;
  }
  // This releases only the initialisation of mbarriers, which any other arrival at a cluster barrier does too.
  if (instruction.take("mbarrier_init")) {
    take_valid_access(instruction, {Order::Release}, Scope::Cluster);
    if (lowering.module_has("cluster.arrive.relaxed"))
      throw NotSupported{"use barrier.cluster.arrive without .relaxed"};
    return;
  }
  const Access access = take_valid_access(
      instruction, {Order::AcquireRelease, Order::Sequential, Order::Acquire, Order::Release}, Scope::Gpu);
  lowering.ir.fence(access.order, access.scope);
}

std::optional<Value> address_arithmetic(Lowering& lowering, Decoded& instruction) {
  Builder& ir = lowering.ir;
  const std::string_view opcode = instruction.opcode;
  const auto source = [&] { return lowering.read(instruction[1], 64); };
  if (opcode == "cvta") {
    const bool from_generic = instruction.take("to");
    if (!take_shared(instruction)) return source();
    return from_generic ? ir.resize(source(), 32) : to_generic(ir, source());
  }
  if (opcode == "isspacep") {
    if (instruction.take("shared::cluster")) return in_space(ir, source(), Space::Shared);
    if (instruction.take_one({"shared", "shared::cta"})) return in_own_block(lowering, source());
    const Value parameter = in_space(ir, source(), Space::Parameter);
    if (instruction.take("global"))
      return ir.either(
          parameter, ir.both(in_space(ir, source(), Space::Global), ir.invert(lowering.in_constant_memory(source()))));
    return instruction.require_one({"local", "param", "param::entry"}) ? parameter
                                                                       : in_space(ir, source(), Space::Local);
  }
  if (opcode == "mapa") {
    take_shared(instruction);
    // A rank that no cluster has must not wrap round to one that it has.
    const Value rank = ir.minimum(lowering.read(instruction[2], 32), constant(low_bits(rank_bits) - 1, 32), false);
    const Value mapped = ir.binary(Op::ShiftLeft, ir.add(rank, 1), address::rank_shift);
    return ir.either(ir.binary(Op::And, source(), ~(31ULL << address::rank_shift)), ir.resize(mapped, 64));
  }
  if (opcode == "getctarank") {
    take_shared(instruction);
    const Value rank = rank_in(ir, source());
    return ir.add(ir.select(ir.equal(rank, 0), own_rank(lowering), rank), ~0ULL);
  }
  return std::nullopt;
}

}  // namespace

Value in_space(Builder& ir, Value pointer, Space space) {
  return ir.equal(ir.extract(pointer, address::space_shift, 8), uint64_t(space));
}

Value in_own_block(Lowering& lowering, Value pointer) {
  Builder& ir = lowering.ir;
  const Value rank = rank_in(ir, pointer);
  return ir.both(in_space(ir, pointer, Space::Shared),
                 ir.either(ir.equal(rank, 0), ir.equal(rank, own_rank(lowering))));
}

Access take_access(Decoded& instruction, Order order, Scope scope) {
  Access access{order, scope};
  if (const auto index = instruction.take_one({"weak", "relaxed", "acquire", "release", "acq_rel", "sc"}))
    access.order = Order(*index);
  if (const auto index = instruction.take_one({"cta", "cluster", "gpu", "sys"})) access.scope = Scope(*index);
  if (instruction.take_one({"volatile", "mmio"})) access = {.order = Order::Relaxed, .is_volatile = true};
  instruction.ignore_cache_hints();
  return access;
}

Access take_valid_access(Decoded& instruction, std::initializer_list<Order> orders, Scope scope) {
  const auto stated = instruction.take_one({"cta", "cluster", "gpu", "sys"});
  const Access access = take_access(instruction, *orders.begin(), stated ? Scope(*stated) : scope);
  if (std::ranges::count(orders, access.order) == 0) throw NotSupported{"it cannot have this memory order"};
  const bool needs_scope =
      access.strong() && !access.is_volatile && (*orders.begin() == Order::Weak || instruction.opcode == "fence");
  if (needs_scope && !stated) throw NotSupported{"it lacks a scope"};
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
    instruction.ignore_operands();
  } else if (opcode == "createpolicy") {
    instruction.take_one({"fractional", "range"});
    instruction.ignore_cache_hints();
    instruction.ignore_operands();
    lowering.write(instruction[0], lowering.undefined(64));
  } else if (const auto result = address_arithmetic(lowering, instruction)) {
    lowering.write(instruction[0], *result);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpproof::ptx
