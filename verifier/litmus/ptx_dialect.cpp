// Dartagnan's PTX dialect, extended with warps, clusters, one-way fences and volatile.
#include <algorithm>

#include "verifier/litmus/reader.hpp"
#include "verifier/ptx/lowering.hpp"

namespace warpproof::litmus {

namespace {

constexpr uint64_t max_place = 255;

class InstructionReader {
 public:
  InstructionReader(Reader& reader, ThreadBuilder& thread)
      : reader_(reader),
        in_(reader.in),
        thread_(thread),
        ir_(thread.ir),
        statement_{.name = in_.word("an instruction")},
        decoded_(statement_) {}

  void read() {
    try {
      dispatch(decoded_.opcode);
      decoded_.check_all_taken();
    } catch (const ptx::NotSupported&) {
      in_.fail("the instruction " + std::string(statement_.name) + " is not in the PTX dialect");
    }
  }

 private:
  void dispatch(std::string_view opcode) {
    static const std::map<std::string_view, Proxy> loads{
        {"ld", Proxy::Generic}, {"suld", Proxy::Surface}, {"tld", Proxy::Texture}, {"cold", Proxy::Constant}};
    static const std::map<std::string_view, Op> arithmetic{{"add", Op::Add},       {"sub", Op::Sub}, {"mul", Op::Mul},
                                                           {"div", Op::DivSigned}, {"and", Op::And}, {"or", Op::Or},
                                                           {"xor", Op::Xor}};
    if (statement_.name == "ld" || opcode == "mov") {
      const Value target = destination();
      ir_.assign(target, value());
    } else if (loads.contains(opcode)) {
      const Value target = destination();
      Access access = ordering(loads.at(opcode), Order::Weak, {Order::Weak, Order::Relaxed, Order::Acquire});
      const Value pointer = location(access);
      ir_.assign(target, ir_.load(pointer, access));
    } else if (opcode == "st" || opcode == "sust") {
      Access access = ordering(opcode == "st" ? Proxy::Generic : Proxy::Surface, Order::Weak,
                               {Order::Weak, Order::Relaxed, Order::Release});
      const Value pointer = location(access);
      ir_.store(pointer, next_value(), access);
    } else if (arithmetic.contains(opcode)) {
      const Value target = destination(), left = value();
      ir_.assign(target, ir_.binary(arithmetic.at(opcode), left, next_value()));
    } else if (opcode == "atom" || opcode == "red" || opcode == "suatom" || opcode == "sured") {
      atomic(opcode.ends_with("red"), opcode.starts_with("su") ? Proxy::Surface : Proxy::Generic);
    } else if (opcode == "fence" || opcode == "membar") {
      fence();
    } else if (opcode == "bar") {
      barrier();
    } else {
      branch(opcode);
    }
  }

  Value destination() {
    const Value target = thread_.reg(in_.word("a register"));
    in_.expect(",");
    return target;
  }
  Value value() {
    return in_.at_number() ? constant(in_.integer(), value_bits) : thread_.reg(in_.word("a register or a number"));
  }
  Value next_value() {
    in_.expect(",");
    return value();
  }
  Value location(Access& access) {
    const Location found = reader_.location(in_.word("a location"));
    access.alias = found.alias;
    return found.pointer();
  }

  Access ordering(Proxy proxy, Order unstated, std::initializer_list<Order> allowed) {
    Access access = ptx::take_access(decoded_, unstated, Scope::Gpu);
    if (std::ranges::count(allowed, access.order) == 0) throw ptx::NotSupported{};
    access.proxy = proxy;
    access.size = value_bits / 8;
    return access;
  }

  void atomic(bool reduction, Proxy proxy) {
    const Value target = reduction ? Value{} : destination();
    Access access =
        ordering(proxy, Order::Relaxed, {Order::Relaxed, Order::Acquire, Order::Release, Order::AcquireRelease});
    access.reduction = reduction;
    const bool subtracts = decoded_.take("sub");
    const auto update =
        subtracts ? Update::Add
                  : Update(decoded_.require_one({"exch", "cas", "add", "and", "or", "xor", "min", "", "max"}));
    const Value pointer = location(access), a = next_value();
    const Value b = update == Update::CompareAndSwap ? next_value() : Value{};
    const Value old = ir_.atomic(update, pointer, subtracts ? ir_.sub(constant(0, value_bits), a) : a, b, access);
    if (!reduction) ir_.assign(target, old);
  }

  void fence() {
    if (decoded_.take("proxy"))
      return ir_.fence(Order::Weak, Scope::Block,
                       Proxy(1 + decoded_.require_one({"surface", "texture", "constant", "alias"})));
    decoded_.take("gl");
    const Order unstated = decoded_.opcode == "membar" ? Order::Sequential : Order::AcquireRelease;
    const Access access =
        ordering(Proxy::Generic, unstated, {Order::Acquire, Order::Release, Order::AcquireRelease, Order::Sequential});
    ir_.fence(access.order, access.scope);
  }

  void barrier() {
    decoded_.take("cta");
    const BarrierKind kind = decoded_.require_one({"sync", "arrive"}) ? BarrierKind::TaggedArrive : BarrierKind::Tagged;
    const Value tag = constant(in_.integer(), value_bits);
    const Value number = in_.peek() == ',' ? next_value() : constant(0, value_bits);
    if (in_.peek() == ',')
      in_.fail("a barrier with a quorum has no meaning in PTX, where every participant must arrive");
    ir_.emit(Opcode::Barrier, kind, {number, tag});
  }

  void branch(std::string_view opcode) {
    Value taken = truth(true);
    if (opcode != "goto") {
      if (opcode != "beq" && opcode != "bne" && opcode != "blt" && opcode != "bge" && opcode != "bgt" &&
          opcode != "ble")
        throw ptx::NotSupported{};
      const Value a = value(), b = next_value();
      in_.expect(",");
      taken = opcode == "beq" || opcode == "bne"   ? ir_.equal(a, b)
              : opcode == "blt" || opcode == "bge" ? ir_.less(a, b, true)
                                                   : ir_.less(b, a, true);
      if (opcode == "bne" || opcode == "bge" || opcode == "ble") taken = ir_.invert(taken);
    }
    thread_.jump(in_.word("a label"), taken, in_);
  }

  Reader& reader_;
  Scanner& in_;
  ThreadBuilder& thread_;
  Builder& ir_;
  ptx::Statement statement_;
  ptx::Decoded decoded_;
};

}  // namespace

// P0@cta 0,gpu 0. A block is its own cluster, and a thread its own warp, unless the heading says.
Placement read_placement(Reader& reader) {
  Scanner& in = reader.in;
  std::map<std::string_view, uint32_t> places;
  in.expect("@");
  do {
    const std::string_view level = in.word("warp, cta, cluster or gpu");
    if (level != "warp" && level != "cta" && level != "cluster" && level != "gpu")
      in.fail("unknown level " + std::string(level));
    const uint64_t number = in.integer();
    if (number > max_place) in.fail("placement numbers go up to 255");
    places[level] = number;
  } while (in.accept(","));
  if (!places.contains("cta")) in.fail("a thread needs a cta");
  const uint32_t gpu = places["gpu"], block = gpu << 8 | places["cta"];
  const uint32_t cluster = places.contains("cluster") ? 1 << 16 | gpu << 8 | places["cluster"] : block;
  const uint32_t warp = places.contains("warp") ? 1 << 24 | block << 8 | places["warp"] : reader.threads.size();
  for (const ThreadBuilder& other : reader.threads)
    if (other.placement.block == block && other.placement.cluster != cluster)
      in.fail("one cta is placed in two clusters");
  return {warp, block, cluster, gpu};
}

void read_ptx_threads(Reader& reader) {
  read_table(reader, read_placement,
             [](Reader& from, ThreadBuilder& thread) { InstructionReader(from, thread).read(); });
}

}  // namespace warpproof::litmus
