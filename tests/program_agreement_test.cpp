// Random CUDA programs. The explorer lists each one's final states, with and without reductions; Z3
// must then find no other state, and must reach one of them. WARPPROOF_SEEDS=FIRST-LAST runs a hunt.
#include <fmt/ranges.h>

#include <random>
#include <set>

#include "tests/catch.hpp"
#include "tests/seeds.hpp"
#include "verifier/check/driver.hpp"

using namespace warpproof;

namespace {

// Compiling costs more than checking, so one file holds several programs, and `which` picks one.
constexpr unsigned programs_per_file = 10, table_size = 256;

constexpr std::string_view frame = R"(
__device__ unsigned cell[2], data[2], seen[4];
__device__ unsigned short half[2];
int which, wanted, listed;
unsigned table[256];
#define LOAD(how, at) [&] {{ unsigned v; asm volatile("ld." how ".u32 %0, [%1];" : "=r"(v) : "l"(&at)); return v; }}()
#define STORE(how, at, v) asm volatile("st." how ".u32 [%0], %1;" :: "l"(&at), "r"(v))
#define ATOM(how, at, x) [&] {{ unsigned v; asm volatile("atom." how " %0, [%1], %2;" : "=r"(v) : "l"(&at), "r"(x)); return v; }}()
#define FENCE(how) asm volatile("fence." how ";")
{}
int main() {{
{}
  unsigned words[9], digest = 0;
  cudaMemcpyFromSymbol(words, cell, 8), cudaMemcpyFromSymbol(words + 2, data, 8);
  cudaMemcpyFromSymbol(words + 4, seen, 16), cudaMemcpyFromSymbol(words + 8, half, 4);
  for (unsigned word : words) digest = (digest << 7 | digest >> 25) ^ word;
  printf("<%u>", digest);
  bool found = false;
  for (int i = 0; i < listed; ++i) found |= digest == table[i];
  assert(found == wanted);
}}
)";

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::pair<std::string, std::string> kernel_and_launch(unsigned index) {
    constexpr std::pair<unsigned, unsigned> shapes[] = {{2, 1}, {2, 1}, {1, 2}, {3, 1}, {1, 3}, {2, 2}};
    const auto [blocks, size] = shapes[below(std::size(shapes))];
    const unsigned threads = blocks * size, segments = size > 1 ? 1 + below(2) : 1;
    narrow_ = below(4) == 0, cells_ = 1 + below(2), waits_ = below(3) == 0;
    const bool alike = below(4) == 0;
    std::string body;
    for (unsigned segment = 0; segment < segments; ++segment) {
      if (segment > 0) body += "  __syncthreads();\n";
      for (unsigned thread = 0; thread < (alike ? 1 : threads); ++thread) {
        body += alike ? "  {" : fmt::format("  if (me == {}) {{", thread);
        for (unsigned count = 1 + below(threads * segments > 3 ? 2 : 3); count > 0; --count) body += " " + statement();
        body += " }\n";
      }
    }
    // Threads that never ask who they are can be merged by symmetry.
    return {fmt::format("__global__ void k{}() {{\n  unsigned r = 0{};\n{}  {};\n}}\n", index,
                        alike ? "" : ", me = blockIdx.x * blockDim.x + threadIdx.x", body,
                        alike ? "atomicAdd(seen, 1 << r % 16 * 2)" : "seen[me] = r"),
            fmt::format("  if (which == {0}) k{0}<<<{1}, {2}>>>();\n", index, blocks, size)};
  }

 private:
  unsigned below(size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<const char*> options) { return options.begin()[below(options.size())]; }
  std::string scoped(std::initializer_list<const char*> orders) {
    return pick(orders) + (narrow_ && below(2) ? ".cta" : ".gpu");
  }

  std::string statement() {
    const std::string cell = fmt::format("cell[{}]", below(cells_)), data = fmt::format("data[{}]", below(2));
    const std::string load = fmt::format("LOAD(\"{}\", {})", scoped({"relaxed", "acquire"}), cell);
    const std::string order = scoped({"relaxed", "relaxed", "acquire", "release", "acq_rel"});
    const unsigned value = 1 + below(2);
    switch (below(13)) {
      case 0:
      case 1: return fmt::format("r = r * 4 + {};", load);
      case 2:
      case 3: return fmt::format("STORE(\"{}\", {}, {});", scoped({"relaxed", "release"}), cell, value);
      case 4:
        return fmt::format("r = r * 4 + ATOM(\"{}.{}\", {}, {});", order, pick({"add.u32", "exch.b32", "max.u32"}),
                           cell, value);
      case 5: return fmt::format("ATOM(\"{}.{}\", {}, {});", order, pick({"add.u32", "or.b32"}), cell, value);
      case 6: return fmt::format("FENCE(\"{}\");", scoped({"acq_rel", "sc"}));
      case 7:
        return fmt::format("if ({} == {}) {{ {} r = r * 4 + {}; }}", load, value,
                           below(2) ? "FENCE(\"acq_rel.gpu\");" : "", data);
      case 8:
        return fmt::format("{} = {}; {} STORE(\"{}\", {}, {});", data, value, below(2) ? "FENCE(\"sc.gpu\");" : "",
                           scoped({"relaxed", "release"}), cell, value);
      case 9: return fmt::format("r = r * 4 + atomicCAS(&{}, {}, {});", cell, below(2), value);
      case 10:
        return fmt::format(
            "for (unsigned old = {0}, now; old < {1} && (now = atomicCAS(&{2}, old, {1})) != old;) old = now;", load,
            value, cell);
      case 11:
        return below(2) ? fmt::format("((volatile unsigned short*)half)[{}] = {};", below(2), value)
                        : fmt::format("r = r * 4 + ((volatile unsigned short*)half)[{}];", below(2));
      default: return waits_ ? fmt::format("while ({} == 0) {{}}", load) : fmt::format("if (r) {}", statement());
    }
  }

  std::mt19937_64 random_;
  bool narrow_ = false, waits_ = false;
  unsigned cells_ = 1;
};

struct Answer {
  Result result;
  std::set<uint32_t> digests{};

  bool fails() const { return result.has(FindingKind::Assertion); }
  bool races() const { return result.has(FindingKind::DataRace); }
};

Answer ask(const Subject& subject, unsigned which, const std::set<uint32_t>& table, bool wanted, CheckOptions options) {
  auto program = std::make_shared<Program>(*subject.program);
  const auto set = [&](std::string_view name, const std::vector<uint32_t>& words) {
    std::vector<uint8_t>& bytes = std::ranges::find(program->globals, name, &Variable::name)->initial;
    for (const uint32_t word : words)
      for (unsigned byte = 0; byte < 4; ++byte) bytes.push_back(word >> 8 * byte);
  };
  set("which", {which}), set("wanted", {wanted}), set("listed", {uint32_t(table.size())}),
      set("table", {table.begin(), table.end()});
  options.allow_races = true;
  options.timeout = 10;
  Answer answer{guarded(subject.file, [&] { return check({subject.file, program}, options); })};
  INFO(answer.result.reason);
  CHECK(!answer.result.internal_error);
  for (const Outcome& outcome : answer.result.outcomes)
    answer.digests.insert(std::stoul(outcome.text.substr(outcome.text.find('<') + 1)));
  return answer;
}

// Returns whether both engines covered the program.
bool compare(const Subject& subject, unsigned which, const std::string& model) {
  const Answer explored =
      ask(subject, which, {}, false, {.model = model, .engine = Engine::Explore, .all_outcomes = true});
  const Answer unreduced = ask(subject, which, {}, false,
                               {.model = model, .engine = Engine::Explore, .reductions = false, .all_outcomes = true});
  if (explored.result.complete && unreduced.result.complete) {
    CHECK(explored.digests == unreduced.digests);
    CHECK(explored.races() == unreduced.races());
    CHECK(explored.result.terminates == unreduced.result.terminates);
  }
  const CheckOptions solver{.model = model, .engine = Engine::Z3};
  if (!explored.digests.empty()) {
    const Answer avoiding =
        ask(subject, which, {*std::next(explored.digests.begin(), which % explored.digests.size())}, false, solver);
    CHECK(avoiding.result.verdict != Verdict::Verified);
  }
  if (!explored.result.complete || explored.digests.size() > table_size) return false;
  const Answer confined = ask(subject, which, explored.digests, true, solver);
  CHECK(!confined.fails());
  if (confined.result.terminates) CHECK(confined.result.terminates == explored.result.terminates);
  if (confined.result.complete) CHECK(confined.races() == explored.races());
  return confined.result.terminates.has_value();
}

}  // namespace

TEST_CASE("Z3 and the explorer agree on random CUDA programs") {
  const auto [first, last] = testing::seeds(6);
  uint64_t covered = 0;
  for (uint64_t seed = first; seed <= last; ++seed) {
    Generator generator(seed);
    std::vector<std::string> kernels, launches;
    for (unsigned index = 0; index < programs_per_file; ++index) {
      const auto [kernel, launch] = generator.kernel_and_launch(index);
      kernels.push_back(kernel), launches.push_back(launch);
    }
    const Subject subject =
        Subject::read({"random.cu", fmt::format(frame, fmt::join(kernels, ""), fmt::join(launches, ""))});
    for (unsigned which = 0; which < programs_per_file; ++which) {
      const std::string model = which == 0 ? "sc" : "ptx";
      INFO(fmt::format("seed {}, model {}\n{}{}", seed, model, kernels[which], launches[which]));
      covered += compare(subject, which, model);
    }
  }
  fmt::print("both engines covered {} of {} programs\n", covered, (last - first + 1) * programs_per_file);
  CHECK(covered * 2 >= (last - first + 1) * programs_per_file);
}
