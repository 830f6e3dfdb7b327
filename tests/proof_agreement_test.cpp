// Random kernels for the prover, about half of them right and the others a slip away from it. Whatever
// `prove` or a proof at one launch says, the other engines must not contradict at small launches.
// WARPPROOF_SEEDS=FIRST-LAST runs a hunt.
#include <fmt/ranges.h>

#include <random>

#include "tests/catch.hpp"
#include "tests/seeds.hpp"
#include "verifier/check/driver.hpp"
#include "verifier/prove/prove.hpp"

using namespace warpproof;

namespace {

// Compiling costs more than checking, so one file holds several programs, and `which` picks one.
constexpr unsigned programs_per_file = 10;
constexpr double seconds_each = 2;
constexpr std::pair<uint32_t, uint32_t> small_launches[] = {{1, 1}, {2, 1}, {1, 2}, {3, 1}, {2, 2}};  // blocks, threads

constexpr std::string_view frame = R"(#include <warpproof.cuh>
__device__ unsigned cell[2], data, lock, flag;
int which, blocks, size, claims, wanted;
#define LOAD(how, at) [&] {{ unsigned v; asm volatile("ld." how ".u32 %0, [%1];" : "=r"(v) : "l"(&at)); return v; }}()
#define STORE(how, at, v) asm volatile("st." how ".u32 [%0], %1;" :: "l"(&at), "r"(v))
#define ATOM(how, at, x) [&] {{ unsigned v; asm volatile("atom." how " %0, [%1], %2;" : "=r"(v) : "l"(&at), "r"(x)); return v; }}()
#define FENCE(how) asm volatile("fence." how ";")
{}
int main() {{
{}
  if (!claims) return 0;
  unsigned first;
  cudaMemcpyFromSymbol(&first, cell, 4);
  if (claims == 1) printf("<%u>", first);
  else assert(first == wanted);
}}
)";

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string kernel(unsigned index) {
    careless_ = below(2);
    std::string body = part("cell[0]");
    if (below(4) == 0) body += part(mostly("cell[1]", {"cell[0]"}));
    return fmt::format("__global__ void k{}() {{\n  unsigned v = {};\n{}}}\n", index,
                       pick({"1", "2", "blockIdx.x + 1", "threadIdx.x + 1", "(blockIdx.x + threadIdx.x) % 2",
                             "3 - blockIdx.x", "gridDim.x"}),
                       body);
  }

 private:
  using Choices = std::initializer_list<std::string>;

  unsigned below(size_t bound) { return random_() % bound; }
  std::string pick(Choices options) { return options.begin()[below(options.size())]; }
  bool slips() { return careless_ && below(10) == 0; }
  std::string mostly(const std::string& right, Choices wrong) { return slips() ? pick(wrong) : right; }
  std::string how(const std::string& order) { return order + mostly(".gpu", {".sys", ".cta"}); }
  std::string load(const std::string& at, const std::string& order = "relaxed") {
    return fmt::format("LOAD(\"{}\", {})", how(order), at);
  }
  std::string store(const std::string& at, const std::string& value, const std::string& order = "relaxed") {
    return fmt::format("STORE(\"{}\", {}, {});", how(order), at, value);
  }
  std::string atom(const std::string& operation, const std::string& at, const std::string& value,
                   const std::string& order = "relaxed") {
    return fmt::format("ATOM(\"{}.{}\", {}, {})", how(order), operation, at, value);
  }
  std::string fence() { return mostly(fmt::format("FENCE(\"{}\");", how(pick({"acq_rel", "sc"}))), {""}); }
  std::string condition() { return pick({"v == 1", "v > 1", "threadIdx.x == 0", "blockIdx.x == 0", "blockIdx.x < 2"}); }

  std::string part(const std::string& cell) {
    std::string text;
    switch (below(8)) {
      case 0:
      case 1: text = fold(cell); break;
      case 2:
      case 3: text = locked(cell); break;
      case 4: text = message(cell); break;
      case 5: text = waiting(cell); break;
      default: text = accesses(cell);
    }
    return fmt::format("  {}{{ {} }}\n", below(6) ? "" : "if (" + condition() + ") ", text);
  }

  std::string fold(const std::string& cell) {
    static constexpr const char* folds[][3] = {{"sum", "add.u32", "old + v"},
                                               {"maximum", "max.u32", "old > v ? old : v"},
                                               {"bit_or", "or.b32", "old | v"},
                                               {"bit_xor", "xor.b32", "old ^ v"}};
    const size_t chosen = below(std::size(folds));
    const auto& [name, operation, next] = folds[slips() ? below(std::size(folds)) : chosen];
    const std::string claim =
        below(4) ? fmt::format("warpproof::contributes(&{}, v, warpproof::{}); ", cell, folds[chosen][0]) : "";
    switch (below(4)) {
      case 0: return claim + atom(operation, cell, mostly("v", {"1", "v + 1"})) + ";";
      case 1:
        return claim + fmt::format("for (unsigned old = {}, now; (now = atomicCAS(&{}, old, {})) != old;) {}",
                                   pick({"0", load(cell)}), cell, next, mostly("old = now;", {";", "break;"}));
      case 2:
        return claim + fmt::format("unsigned mine = v; {} (mine != 0) {{ unsigned v = mine, old = {}; mine = {}; }}",
                                   mostly("while", {"if"}), atom("exch.b32", cell, "0"), atom("exch.b32", cell, next));
      default:
        return claim + fmt::format("unsigned old = {}; if (old != ({})) {}", load(cell), next,
                                   mostly(atom(operation, cell, "v") + ";", {store(cell, next)}));
    }
  }

  std::string acquiring(const std::function<std::string(const std::string&)>& wait) {
    return below(2) ? wait(mostly("acquire", {"relaxed"})) : wait("relaxed") + " " + fence();
  }

  std::string releasing(const std::string& at, const std::string& value) {
    const bool fenced = below(2);
    const std::string order = fenced ? "relaxed" : mostly("release", {"relaxed"});
    return (fenced ? fence() + " " : "") +
           (below(2) ? store(at, value, order) : atom("exch.b32", at, value, order) + ";");
  }

  std::string locked(const std::string& cell) {
    const std::string take = acquiring([&](const std::string& order) {
      return fmt::format("{} ({} != 0) {};", mostly("while", {"if"}),
                         atom(pick({"exch.b32", "or.b32"}), "lock", "1", order),
                         below(4) ? "" : "while (" + load("lock") + ")");
    });
    const std::string work =
        pick({fmt::format("warpproof::contributes(&{0}, v, warpproof::sum); {0} += v;", cell),
              fmt::format("assert({0} == 0); {0} = v; {0} = {1};", cell, mostly("0", {"v - 1"})),
              fmt::format("{0} = v; assert({0} == v);", cell), store(cell, "v") + " assert(" + load(cell) + " == v);"});
    const std::string give = releasing("lock", mostly("0", {"v - 1"}));
    return fmt::format(
        "{}{} {} {} {}", below(8) ? "" : "for (int i = 0; i < 2; ++i) ", "{ " + take, work,
        mostly(give, {"if (" + condition() + ") { " + give + " }", give + " " + work, give + " " + give}), "}");
  }

  std::string message(const std::string& cell) {
    const bool plain = below(2);
    const std::string sender =
        mostly(pick({atom("exch.b32", "data", "1") + " == 0", "blockIdx.x == 0 && threadIdx.x == 0"}), {condition()});
    const std::string receive = acquiring([&](const std::string& order) {
      return below(2) ? "while (" + load("flag", order) + " == 0);" : "if (" + load("flag", order) + " == 0) return;";
    });
    return fmt::format("if ({}) {{ {} {} }} else {{ {} assert({} == 7); }}", sender,
                       plain ? cell + " = 7;" : store(cell, "7"), releasing("flag", "1"), receive,
                       plain ? cell : load(cell));
  }

  std::string waiting(const std::string& cell) {
    const std::string signal = pick({store(cell, "1"), atom("max.u32", cell, "v") + ";",
                                     atom("or.b32", cell, "1") + ";", atom("xor.b32", cell, "1") + ";"});
    return pick({fmt::format("{} while ({} == 0);", mostly(signal, {"if (" + condition() + ") " + signal}), load(cell)),
                 fmt::format("while ({} < {});", atom("add.u32", cell, mostly("1", {"v"})), 1 + below(3)),
                 fmt::format("for (int i = 0; i < 3 && {} != v; ++i) {}", load(cell), signal),
                 fmt::format("while (atomicCAS(&{0}, 0, 1) != 0); {1}", cell, mostly(store(cell, "0"), {signal}))});
  }

  // The last two are store buffering and message passing, which only interleavings get right.
  std::string accesses(const std::string& cell) {
    const std::string small = std::to_string(1 + below(3)), bound = std::to_string(1 + below(3));
    const std::string update = pick({"max.u32", "or.b32", "exch.b32", "min.u32", "inc.u32", "and.b32", "add.u32"});
    return pick(
        {fmt::format("assert({} <= {});", atom(update, cell, small), bound),
         fmt::format("{} assert({} {} {});", store(cell, pick({small, "v"})), load(cell),
                     pick({"==", "!=", "<=", ">="}), bound),
         fmt::format("unsigned old = {}; assert({} >= {});", atom(update, cell, "v"), load(cell), pick({"old", "v"})),
         fmt::format("if (atomicCAS(&{}, 0, {}) == 0) assert({} == 0);", cell, pick({"1", "v"}),
                     pick({atom("add.u32", "data", "1"), "data++", load("data")})),
         fmt::format("((volatile unsigned char*)&{})[{}] = v; assert({} < 1024);", cell, below(2), load(cell)),
         fmt::format("if (v == 1) {{ {} if ({} == 0) {} }} else {{ {} if ({} == 0) assert({} == 0); }}",
                     store(cell, "1"), load("flag"), store("data", "1"), store("flag", "1"), load(cell), load("data")),
         fmt::format("{} {} {} if ({}) {{ {} assert({} == 1); }}", "if (v == 1) { " + store(cell, "1"), fence(),
                     store("flag", "1") + " }", load("flag"), fence(), load(cell))});
  }

  std::mt19937_64 random_;
  bool careless_ = false;
};

struct Variant {
  uint32_t which, blocks, size, claims = 0, wanted = 0;
};

Subject variant_of(const Subject& subject, Variant variant) {
  auto program = std::make_shared<Program>(*subject.program);
  for (const auto& [name, word] : {std::pair("which", variant.which),
                                   {"blocks", variant.blocks},
                                   {"size", variant.size},
                                   {"claims", variant.claims},
                                   {"wanted", variant.wanted}})
    for (unsigned byte = 0; byte < 4; ++byte)
      std::ranges::find(program->globals, name, &Variable::name)->initial.push_back(word >> 8 * byte);
  return {subject.file, program};
}

Result answer(const std::function<Result()>& work) {
  Result result = guarded("random.cu", work);
  INFO(result.reason);
  CHECK(!result.internal_error);
  return result;
}

// Neither of these engines ever asks the prover.
Result searched(const Subject& subject, Scheduler scheduler) {
  CheckOptions options{.engine = Engine::Explore, .scheduler = scheduler, .timeout = seconds_each};
  const Result explored = answer([&] { return check(subject, options); });
  options.engine = Engine::Z3;
  options.unroll = 2;
  return explored.verdict != Verdict::Unknown ? explored : answer([&] { return check(subject, options); });
}

struct Totals {
  uint64_t programs = 0, proved = 0, refuted = 0, confirmed = 0, faulty = 0, settled = 0, final_values = 0;
};

void hold_prove(const Subject& subject, unsigned which, Totals& totals) {
  const Result proof =
      answer([&] { return prove::prove(variant_of(subject, {which, 2, 2}), {.timeout = seconds_each}); });
  totals.proved += proof.verdict == Verdict::Verified;
  totals.refuted += proof.verdict == Verdict::Violated;
  for (const auto& [blocks, size] : small_launches) {
    const std::string launch = fmt::format("has {} block{} of {} thread", blocks, blocks > 1 ? "s" : "", size);
    const bool blamed = proof.verdict == Verdict::Violated && proof.notes.back().find(launch) != std::string::npos;
    if (proof.verdict != Verdict::Verified && !blamed) continue;
    INFO(launch);
    const Verdict found = searched(variant_of(subject, {which, blocks, size}), Scheduler::Cuda).verdict;
    CHECK((found == proof.verdict || found == Verdict::Unknown));
    totals.confirmed += found == proof.verdict;
  }
}

// main() asserts one of the final values that the explorer finds, which is wrong if there are others.
void hold_settle(const Subject& subject, Variant variant, Totals& totals) {
  variant.claims = 1;
  const Result listed = answer([&] {
    return check(variant_of(subject, variant),
                 {.engine = Engine::Explore, .all_outcomes = true, .timeout = seconds_each});
  });
  const size_t printed = listed.outcomes.empty() ? std::string::npos : listed.outcomes[0].text.find('<');
  variant.claims = printed != std::string::npos && variant.which % 2 ? 2 : 0;
  if (variant.claims) variant.wanted = std::stoul(listed.outcomes[0].text.substr(printed + 1));
  const Subject launched = variant_of(subject, variant);
  const Result proof = answer([&] {
    const CheckOptions options;
    Result result{.program = launched.program};
    prove::settle({*launched.program, model_for(*launched.program, options), options, Deadline(5 * seconds_each)},
                  result);
    conclude(result, options);
    return result;
  });
  totals.faulty += listed.verdict == Verdict::Violated;
  if (proof.verdict == Verdict::Unknown) return;
  INFO(fmt::format("at {} blocks of {}, with claims={} and wanted={}", variant.blocks, variant.size, variant.claims,
                   variant.wanted));
  const Verdict found = searched(launched, Scheduler::Default).verdict;
  CHECK((found == proof.verdict || found == Verdict::Unknown));
  totals.settled += proof.verdict == Verdict::Verified;
  totals.final_values += proof.verdict == Verdict::Verified && variant.claims;
}

}  // namespace

TEST_CASE("the engines contradict no proof about random CUDA programs") {
  const auto [first, last] = testing::seeds(2);
  Totals totals;
  for (uint64_t seed = first; seed <= last; ++seed) {
    Generator generator(seed);
    std::vector<std::string> kernels;
    std::string launches;
    for (unsigned index = 0; index < programs_per_file; ++index) {
      kernels.push_back(generator.kernel(index));
      launches += fmt::format("  if (which == {0}) k{0}<<<blocks, size>>>();\n", index);
    }
    const Subject subject = Subject::read({"random.cu", fmt::format(frame, fmt::join(kernels, ""), launches)});
    for (unsigned which = 0; which < programs_per_file; ++which, ++totals.programs) {
      INFO(fmt::format("seed {}\n{}", seed, kernels[which]));
      hold_prove(subject, which, totals);
      const auto [blocks, size] = small_launches[1 + (seed + which / 2) % (std::size(small_launches) - 1)];
      hold_settle(subject, {which, blocks, size}, totals);
    }
  }
  fmt::print(
      "of {} programs, `prove` verified {} and refuted {}, which searches of {} launches confirmed;\n"
      "at one launch {} were faulty and {} were proved, {} of them with a final value\n",
      totals.programs, totals.proved, totals.refuted, totals.confirmed, totals.faulty, totals.settled,
      totals.final_values);
  // A prover that gave up on everything would never be contradicted.
  CHECK(totals.proved * 8 >= totals.programs);
  CHECK(totals.settled * 8 >= totals.programs);
}
