#include "tests/random_litmus.hpp"

#include <fmt/ranges.h>

#include <array>
#include <random>
#include <vector>

namespace warpproof::testing {

namespace {

// With more, a few tests would take most of the time.
constexpr unsigned max_writes = 5, crowd_size = 4;

// Each random choice is its own statement, since the order of evaluating arguments varies.
class Generator {
 public:
  Generator(uint64_t seed, RandomLitmus kind) : random_(seed), kind_(kind) {}

  std::string test() {
    const unsigned threads = kind_.crowd ? crowd_size + below(2) : 2 + below(5) / 3 + below(12) / 11;
    locations_ = 1 + below(4) / 2 + below(3) / 2;
    // Tests in which every access is strong and in scope take the engines' fast paths.
    all_strong_ = below(2);
    with_barriers_ = !kind_.c_dialect && below(6) == 0;
    with_proxies_ = !kind_.c_dialect && !all_strong_ && below(8) == 0;
    std::vector<std::vector<std::string>> columns;
    const std::mt19937_64 at_start = random_;
    for (thread_ = 0; thread_ < threads; ++thread_) {
      if (kind_.crowd && thread_ < crowd_size) random_ = at_start, writes_ = max_writes - 1;
      else if (kind_.crowd) --writes_;
      // A copy of the last thread, with neither one observed, is open to symmetry.
      if (thread_ == 1 && !kind_.crowd && below(6) == 0) {
        observed_.clear();
        lines_[0] = heading();
        writes_ *= 2;
        columns.push_back(lines_);
        continue;
      }
      lines_ = {heading()};
      registers_ = 0;
      for (unsigned steps = 1 + below(threads == 2 ? 4 : 3); steps > 0; --steps) step(true);
      for (unsigned reg = 0; reg < registers_; ++reg) observed_ += fmt::format("{}:r{}; ", thread_, reg);
      columns.push_back(lines_);
    }
    return fmt::format("{} random\n{{ x=0; y=0; z=0; {}}}\n{}locations [{}x; y; z]\nexists (x=1)\n",
                       kind_.c_dialect ? "C" : "PTX",
                       with_proxies_ ? "v @ generic aliases x; s @ surface aliases x; " : "",
                       kind_.c_dialect ? functions(columns) : table(columns), observed_);
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }
  std::string pick(std::initializer_list<const char*> words) { return words.begin()[below(words.size())]; }

  static std::string functions(const std::vector<std::vector<std::string>>& columns) {
    std::string text;
    for (const auto& lines : columns) text += fmt::format("{}\n}}\n", fmt::join(lines, "\n  "));
    return text;
  }

  static std::string table(const std::vector<std::vector<std::string>>& columns) {
    std::string text;
    for (size_t row = 0;; ++row) {
      std::vector<std::string> cells;
      bool any = false;
      for (const auto& lines : columns) cells.push_back(row < lines.size() ? (any = true, lines[row]) : "");
      if (!any) return text;
      text += fmt::format("{:<36} ;\n", fmt::join(cells, " | "));
    }
  }

  std::string heading() {
    const unsigned block = kind_.crowd ? thread_ * below(2) : below(3);
    const unsigned gpu = !all_strong_ && below(8) == 0;
    const std::string place =
        fmt::format("P{}@cta {},cluster {},gpu {}", thread_, block, kind_.crowd ? block : block / 2, gpu);
    return kind_.c_dialect ? place + " (atomic_int* x, atomic_int* y, atomic_int* z) {" : place;
  }

  std::string location() { return with_proxies_ && below(4) == 0 ? "v" : std::string(1, "xyz"[below(locations_)]); }
  std::string new_register() { return fmt::format("r{}", registers_++); }
  std::string old_register() { return fmt::format("r{}", below(registers_)); }
  std::string operand() {
    if (registers_ && below(3) == 0) return old_register();
    const unsigned number = below(8) ? 1 + below(2) : 0;
    return std::to_string(kind_.crowd ? (number + thread_ * below(2)) % 3 : number);
  }
  bool weak() { return !all_strong_ && below(3) == 0; }

  std::string ordering(std::initializer_list<const char*> orders) {
    const std::string order = pick(orders);
    if (!kind_.c_dialect)
      return order + (all_strong_ ? pick({".gpu", ".sys"}) : pick({".cta", ".cluster", ".gpu", ".sys"}));
    const std::string scope = all_strong_ ? "" : pick({"", ", thread_scope_block", ", thread_scope_device"});
    return "memory_order_" + (order == "sc" || below(5) == 0 ? "seq_cst" : order) + scope;
  }

  void emit(std::string_view ptx, std::string_view c, const std::string& a = "", const std::string& b = "",
            const std::string& order = "", const std::string& d = "", const std::string& e = "") {
    lines_.push_back(fmt::format(fmt::runtime(kind_.c_dialect ? c : ptx), a, b, order, d, e));
  }

  void load() {
    const std::string from = location(), target = new_register();
    if (weak()) return emit("ld.weak {0}, {1}", "int {0} = *{1};", target, from);
    emit("ld.{2} {0}, {1}", "int {0} = atomic_load_explicit({1}, {2});", target, from,
         ordering({"relaxed", "acquire"}));
  }

  void store() {
    const std::string to = location(), value = operand();
    if (weak()) return emit("st.weak {0}, {1}", "*{0} = {1};", to, value);
    emit("st.{2} {0}, {1}", "atomic_store_explicit({0}, {1}, {2});", to, value, ordering({"relaxed", "release"}));
  }

  void atomic(bool returns) {
    const std::string at = location(), value = operand(),
                      order = ordering({"relaxed", "acquire", "release", "acq_rel"});
    if (!returns) return emit("red.{2}.add {0}, {1}", "atomic_fetch_add_explicit({0}, {1}, {2});", at, value, order);
    const std::string target = new_register();
    if (below(3) == 0)
      return emit("atom.{2}.cas {0}, {1}, {4}, {3}",
                  "int {0} = {4}; atomic_compare_exchange_strong_explicit({1}, &{0}, {3}, memory_order_acq_rel, "
                  "memory_order_relaxed);",
                  target, at, order, value, std::to_string(below(2)));
    if (below(2))
      return emit("atom.{2}.exch {0}, {1}, {3}", "int {0} = atomic_exchange_explicit({1}, {3}, {2});", target, at,
                  order, value);
    emit("atom.{2}.add {0}, {1}, {3}", "int {0} = atomic_fetch_add_explicit({1}, {3}, {2});", target, at, order, value);
  }

  void compute() {
    const std::string left = old_register(), right = operand(), target = new_register();
    const unsigned which = below(3);
    emit("{2} {0}, {1}, {3}", "int {0} = {1} {4} {3};", target, left, std::array{"add", "xor", "and"}[which], right,
         std::string(1, "+^&"[which]));
  }

  void branch() {
    const std::string label = fmt::format("L{}", labels_++), tested = old_register(), value = std::to_string(below(3));
    emit("bne {0}, {1}, {2}", "if ({0} == {1}) {{", tested, value, label);
    step(false);
    emit("{0}:", "}}", label);
  }

  void loop() {
    const std::string label = fmt::format("L{}", labels_++);
    emit("{0}:", "do {{", label);
    below(3) ? load() : atomic(true);
    const std::string tested = fmt::format("r{}", registers_ - 1), value = std::to_string(below(2));
    if (below(2)) emit("beq {0}, {1}, {2}", "}} while ({0} == {1});", tested, value, label);
    else emit("bne {0}, {1}, {2}", "}} while ({0} != {1});", tested, value, label);
  }

  void proxy_step() {
    const unsigned which = below(4);
    if (which == 0) lines_.push_back("suld.weak " + new_register() + ", s");
    else if (which == 1) lines_.push_back("sust.weak s, " + operand());
    else lines_.push_back(pick({"fence.proxy.surface", "fence.proxy.alias"}));
  }

  void step(bool may_branch) {
    if (with_barriers_ && below(3) == 0)
      return lines_.push_back(pick({"bar.cta.sync 0", "bar.cta.sync 0", "bar.cta.sync 1"}));
    if (with_proxies_ && below(3) == 0) return proxy_step();
    if (kind_.loops && may_branch && below(4) == 0) return loop();
    const unsigned which = below(registers_ ? 14 : 11);
    const bool writes = which >= 3 && which < 9;
    if (which < 3 || (writes && ++writes_ > max_writes)) load();
    else if (which < 7) store();
    else if (which < 9) atomic(below(5));
    else if (which < 11)
      emit("fence.{2}", "atomic_thread_fence({2});", "", "", ordering({"sc", "sc", "acq_rel", "acquire", "release"}));
    else if (which == 11 || !may_branch) compute();
    else branch();
  }

  std::mt19937_64 random_;
  RandomLitmus kind_;
  unsigned locations_ = 0, thread_ = 0, registers_ = 0, labels_ = 0, writes_ = 0;
  bool all_strong_ = false, with_barriers_ = false, with_proxies_ = false;
  std::vector<std::string> lines_;
  std::string observed_;
};

}  // namespace

std::string random_litmus(uint64_t seed, RandomLitmus kind) { return Generator(seed, kind).test(); }

}  // namespace warpproof::testing
