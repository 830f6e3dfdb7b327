#include "verifier/litmus/reader.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>

#include "verifier/support/errors.hpp"

namespace warpproof::litmus {

namespace {

constexpr size_t max_threads = 256;
using InitialRegisters = std::map<uint32_t, std::map<std::string, uint64_t>>;

Dialect read_title(Scanner& in, std::string& name) {
  const unsigned line = in.line();
  const std::string dialect = boost::to_upper_copy(std::string(in.word("a dialect: PTX, C or X86")));
  if (dialect != "PTX" && dialect != "C" && dialect != "X86")
    throw InputError(in.file(), line,
                     "the dialect " + dialect + " is not supported; the first word must be PTX, C or X86");
  if (in.line() == line) name = in.take_until(" \t\n{");
  while (!in.at_end() && in.peek() != '{') {
    if (in.peek() == '"') in.quoted();
    else in.take_until("\n{\"");
  }
  return dialect == "PTX" ? Dialect::Ptx : dialect == "C" ? Dialect::C : Dialect::X86;
}

uint64_t initial_value(Reader& reader) {
  Scanner& in = reader.in;
  if (!in.accept("=")) return 0;
  if (in.accept_word("ATOMIC_INIT")) {
    in.expect("(");
    const uint64_t value = in.integer();
    in.expect(")");
    return value;
  }
  if (in.at_number()) return in.integer();
  in.accept("&");
  return reader.location(in.word("a value")).pointer().bits;
}

void read_alias(Reader& reader, std::string_view name) {
  Scanner& in = reader.in;
  const std::string_view proxy = in.word("a proxy");
  if (proxy != "generic" && proxy != "surface" && proxy != "texture" && proxy != "constant")
    in.fail("unknown proxy " + std::string(proxy));
  in.expect_word("aliases");
  Location target = reader.location(in.word("a location"));
  if (reader.locations.size() > UINT8_MAX) in.fail("more than the limit of 255 locations in a test with aliases");
  if (proxy == "generic") target.alias = reader.locations.size();
  if (!reader.locations.emplace(name, target).second) in.fail(std::string(name) + " is declared twice");
}

InitialRegisters read_initial_state(Reader& reader) {
  Scanner& in = reader.in;
  InitialRegisters registers;
  in.expect("{");
  while (!in.accept("}")) {
    if (in.accept(";")) continue;
    const bool bracketed = in.accept("[");
    std::string_view name = in.word("a location or a register");
    // What comes before the last word is a C type.
    while (in.accept("*") || !in.peek_word().empty()) name = in.peek_word().empty() ? name : in.word("");
    if (bracketed) in.expect("]");
    if (in.accept("@")) {
      read_alias(reader, name);
    } else if (const auto thread = thread_number(name); thread && in.accept(":")) {
      const std::string reg = register_name(reader.litmus.dialect, in.word("a register"));
      registers[*thread][reg] = initial_value(reader);
    } else {
      const uint32_t global = reader.location(name).global;
      const uint64_t value = initial_value(reader);
      reader.program.globals[global].initial.clear();
      for (unsigned shift = 0; shift < value_bits; shift += 8)
        reader.program.globals[global].initial.push_back(value >> shift);
    }
    if (in.peek() != '}') in.expect(";");
  }
  in.accept(";");
  return registers;
}

}  // namespace

std::optional<uint32_t> thread_number(std::string_view word) {
  if (word.starts_with('P')) word.remove_prefix(1);
  uint32_t number = 0;
  const auto parsed = std::from_chars(word.data(), word.data() + word.size(), number);
  return parsed.ec == std::errc() && parsed.ptr == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

std::string register_name(Dialect dialect, std::string_view written) {
  std::string name(written);
  if (dialect == Dialect::X86)
    for (char& letter : name) letter = letter >= 'a' && letter <= 'z' ? char(letter - 32) : letter;
  return name;
}

Value ThreadBuilder::reg(std::string_view name) {
  if (const auto found = registers_.find(name); found != registers_.end()) return found->second;
  return registers_.emplace(name, ir.fresh(value_bits)).first->second;
}

ThreadBuilder::Target& ThreadBuilder::target(std::string_view label) {
  if (const auto found = labels_.find(label); found != labels_.end()) return found->second;
  return labels_.emplace(label, Target{ir.label()}).first->second;
}

void ThreadBuilder::place(std::string_view label, const Scanner& in) {
  if (std::exchange(target(label).placed, true))
    in.fail("the label " + std::string(label) + " appears twice in one thread");
  ir.place(target(label).label);
}

void ThreadBuilder::jump(std::string_view label, Value condition, const Scanner& in) {
  target(label).used_on = in.line();
  ir.jump(target(label).label, condition);
}

void ThreadBuilder::finish(const std::string& file, const std::map<std::string, uint64_t>& initial) {
  for (const auto& [name, label] : labels_)
    if (!label.placed) throw InputError(file, label.used_on, "this thread has no label " + name);
  ir.emit(Opcode::Exit, 0, {constant(0, 32)});
  ir.finish();
  // Which registers exist is known only now, so their initial values go in front afterwards.
  const size_t body = routine.code.size();
  ir.site = 0;
  for (const auto& [name, target] : registers_)
    ir.assign(target, constant(initial.contains(name) ? initial.at(name) : 0, value_bits));
  std::rotate(routine.code.begin(), routine.code.begin() + long(body), routine.code.end());
  for (Instruction& instruction : routine.code)
    if (instruction.code == Opcode::Jump) instruction.detail += registers_.size();
}

Location Reader::location(std::string_view name) {
  if (const auto found = locations.find(name); found != locations.end()) return found->second;
  program.globals.push_back({std::string(name), value_bits / 8});
  return locations.emplace(name, Location{uint32_t(program.globals.size() - 1)}).first->second;
}

ThreadBuilder& Reader::add_thread(Placement placement) {
  if (threads.size() == max_threads) in.fail("more than the limit of 256 threads");
  threads.emplace_back(placement);
  threads.back().routine.name = "P" + std::to_string(threads.size() - 1);
  return threads.back();
}

bool Reader::at_condition() const {
  const std::string_view word = in.peek_word();
  return in.at_end() || in.peek() == '~' || word == "exists" || word == "forall" || word == "filter" ||
         word == "locations" || word == "final";
}

void read_table(Reader& reader, Placement (*heading)(Reader&), void (*instruction)(Reader&, ThreadBuilder&)) {
  Scanner& in = reader.in;
  do {
    in.expect_word("P" + std::to_string(reader.threads.size()));
    reader.add_thread(heading(reader));
  } while (in.accept("|"));
  in.expect(";");
  const auto at_cell_end = [&] { return in.peek() == '|' || in.peek() == ';'; };
  while (!reader.at_condition()) {
    for (ThreadBuilder& thread : reader.threads) {
      if (&thread != &reader.threads.front()) in.expect("|");
      if (const std::string_view word = in.peek_word();
          !word.empty() && in.rest().substr(word.size()).starts_with(':')) {
        thread.place(word, in);
        in.take(word.size() + 1);
      }
      if (!at_cell_end()) reader.with_site(thread, [&] { instruction(reader, thread); });
    }
    in.expect(";");
  }
}

Program read(SourceFile file) {
  Program program;
  const SourceFile& source = program.files.emplace_back(std::move(file));
  Litmus& litmus = program.litmus.emplace();
  Reader reader{program, litmus, Scanner(source.text, source.path, {".", true})};
  litmus.dialect = read_title(reader.in, litmus.name);
  InitialRegisters initial = read_initial_state(reader);
  (litmus.dialect == Dialect::Ptx ? read_ptx_threads
   : litmus.dialect == Dialect::C ? read_c_threads
                                  : read_x86_threads)(reader);
  read_condition(reader);
  for (uint32_t index = 0; index < reader.threads.size(); ++index) {
    ThreadBuilder& thread = reader.threads[index];
    thread.finish(source.path, initial[index]);
    program.routines.push_back(std::move(thread.routine));
    litmus.threads.push_back(thread.placement);
  }
  return program;
}

}  // namespace warpproof::litmus
