// Reads .litmus files. The frame (title, initial state, condition) is common to the dialects;
// each dialect reads only its threads.
#pragma once

#include <deque>
#include <map>

#include "verifier/ir/builder.hpp"
#include "verifier/support/scanner.hpp"

namespace warpproof::litmus {

Program read(SourceFile file);

// A formula in the syntax of the test's condition, over what the test already observes.
Predicate read_predicate(const Program& program, std::string_view text);

// Values are 64-bit, so that registers and locations can hold addresses.
constexpr unsigned value_bits = 64;

class ThreadBuilder {
 public:
  explicit ThreadBuilder(Placement where) : placement(where) {}

  Routine routine;
  Builder ir{routine};
  Placement placement;

  Value reg(std::string_view name);
  bool has_register(std::string_view name) const { return registers_.contains(name); }
  void place(std::string_view label, const Scanner& in);
  void jump(std::string_view label, Value condition, const Scanner& in);
  void finish(const std::string& file, const std::map<std::string, uint64_t>& initial);

 private:
  struct Target {
    Label label;
    bool placed = false;
    unsigned used_on = 0;
  };
  Target& target(std::string_view label);

  std::map<std::string, Value, std::less<>> registers_;
  std::map<std::string, Target, std::less<>> labels_;
};

struct Location {
  uint32_t global = 0;
  uint8_t alias = 0;

  Value pointer() const { return constant(address::of(Space::Global, global), value_bits); }
};

struct Reader {
  Program& program;
  Litmus& litmus;
  Scanner in;
  std::deque<ThreadBuilder> threads{};
  std::map<std::string, Location, std::less<>> locations{};

  Location location(std::string_view name);
  ThreadBuilder& add_thread(Placement placement);
  // Gives `thread`'s next instructions the position of the text that `read` takes.
  template <class Read>
  void with_site(ThreadBuilder& thread, Read read) {
    const size_t start = in.position(), index = program.sites.size();
    thread.ir.site = index;
    program.sites.push_back({0, in.line(), in.column()});
    read();
    program.sites[index].length = in.since(start).size();
  }
  bool at_condition() const;
};

// The table of the assembly dialects: a row of headings, then a row of instructions for each step.
void read_table(Reader& reader, Placement (*heading)(Reader&), void (*instruction)(Reader&, ThreadBuilder&));
Placement read_placement(Reader& reader);
void read_ptx_threads(Reader& reader);
void read_x86_threads(Reader& reader);
void read_c_threads(Reader& reader);
void read_condition(Reader& reader);

// "P1" or "1" before a colon.
std::optional<uint32_t> thread_number(std::string_view word);
std::string register_name(Dialect dialect, std::string_view written);

}  // namespace warpproof::litmus
