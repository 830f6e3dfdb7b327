// The end of a litmus test: locations, filter and the quantified condition.
#include <algorithm>
#include <functional>
#include <numeric>

#include "verifier/litmus/reader.hpp"

namespace warpproof::litmus {

namespace {

// Temporaries start here until the number of observed values is known.
constexpr uint32_t first_temporary = 1 << 24;

class FormulaReader {
 public:
  struct Names {
    std::function<Value(std::optional<uint32_t> thread, std::string_view name)> observe;
    std::function<Value(std::string_view name)> address;
  };

  FormulaReader(Scanner& in, Names names) : in_(in), names_(std::move(names)) { routine_.registers = first_temporary; }

  Predicate read() && {
    const Value result = implication();
    return {std::move(routine_.code), result};
  }

  Value operand(bool on_the_left) {
    if (in_.accept("[")) {
      const Value value = names_.observe({}, in_.word("a location"));
      in_.expect("]");
      return value;
    }
    Scanner ahead = in_;
    ahead.take(in_.peek_word().size());
    if (const auto thread = thread_number(in_.peek_word()); thread && ahead.accept(":")) {
      in_ = ahead;
      return names_.observe(thread, in_.word("a register"));
    }
    if (in_.at_number()) return constant(in_.integer(), value_bits);
    const std::string_view name = in_.word("a register, a location or a number");
    return on_the_left ? names_.observe({}, name) : names_.address(name);
  }

 private:
  Value implication() {
    const Scanner::Nesting nesting(in_);
    Value holds = conjunction();
    while (in_.accept("\\/")) holds = ir_.either(holds, conjunction());
    return in_.accept("=>") ? ir_.implies(holds, implication()) : holds;
  }

  Value conjunction() {
    Value holds = atom();
    while (in_.accept("/\\")) holds = ir_.both(holds, atom());
    return holds;
  }

  Value atom() {
    const Scanner::Nesting nesting(in_);
    if (in_.accept("~") || in_.accept_word("not")) return ir_.invert(atom());
    if (in_.accept_word("true")) return truth(true);
    if (in_.accept_word("false")) return truth(false);
    if (in_.accept("(")) {
      const Value inner = implication();
      in_.expect(")");
      return inner;
    }
    const Value left = operand(true);
    if (in_.accept("!=") || in_.accept("<>")) return ir_.differ(left, operand(false));
    if (!in_.accept("==")) in_.expect("=");
    return ir_.equal(left, operand(false));
  }

  Scanner& in_;
  Names names_;
  Routine routine_;
  Builder ir_{routine_};
};

void renumber(Predicate& predicate, const std::vector<uint32_t>& position) {
  const auto rename = [&](Value& value) {
    if (!value.known())
      value.id =
          1 + (value.id >= first_temporary ? value.id - first_temporary + position.size() : position[value.id - 1]);
  };
  for (Instruction& instruction : predicate.code) {
    rename(instruction.result);
    std::ranges::for_each(instruction.operands, rename);
  }
  rename(predicate.result);
}

// herd7 lists registers by thread and name, then locations by name.
void sort_observed(Litmus& litmus) {
  const auto key = [](const Observed& observed) {
    return std::pair(observed.thread.value_or(~0U), std::string_view(observed.name));
  };
  std::vector<Observed> sorted = litmus.observed;
  std::ranges::sort(sorted, {}, key);
  std::vector<uint32_t> position;
  for (const Observed& observed : litmus.observed)
    position.push_back(std::ranges::lower_bound(sorted, key(observed), {}, key) - sorted.begin());
  litmus.observed = std::move(sorted);
  renumber(litmus.condition, position);
  renumber(litmus.filter, position);
}

std::string observed_name(Dialect dialect, std::optional<uint32_t> thread, std::string_view name) {
  return thread ? std::to_string(*thread) + ":" + register_name(dialect, name) : "[" + std::string(name) + "]";
}

Quantifier read_quantifier(Scanner& in) {
  if (in.accept_word("forall")) return Quantifier::Forall;
  const bool negated = in.accept("~");
  if (!in.accept_word("exists")) in.fail_expecting("exists, ~exists or forall");
  return negated ? Quantifier::NotExists : Quantifier::Exists;
}

// Old tests list what each model should say. herd7 ignores that too.
void skip_expectations(Scanner& in) {
  while (!in.peek_word().empty()) {
    in.word("");
    in.expect(":");
    read_quantifier(in);
    in.accept(";");
  }
}

}  // namespace

void read_condition(Reader& reader) {
  Scanner& in = reader.in;
  Litmus& litmus = reader.litmus;
  bool shown = true;
  const auto observe = [&](std::optional<uint32_t> thread, std::string_view name) {
    if (thread && *thread >= reader.threads.size()) in.fail("there is no thread " + std::to_string(*thread));
    const std::string full = observed_name(litmus.dialect, thread, name);
    const size_t index = std::ranges::find(litmus.observed, full, &Observed::name) - litmus.observed.begin();
    if (index == litmus.observed.size()) {
      const uint32_t where =
          thread ? reader.threads[*thread].reg(register_name(litmus.dialect, name)).id : reader.location(name).global;
      litmus.observed.push_back({full, thread, where, false});
    }
    litmus.observed[index].shown |= shown;
    return named(index + 1, value_bits);
  };
  const FormulaReader::Names names{observe, [&](std::string_view name) { return reader.location(name).pointer(); }};

  const auto read_locations = [&] {
    if (!in.accept_word("locations")) return;
    for (in.expect("["); !in.accept("]"); in.accept(";")) FormulaReader(in, names).operand(true);
  };
  read_locations();
  if (in.accept_word("filter")) {
    shown = false;
    litmus.filter = FormulaReader(in, names).read();
    shown = true;
  }
  read_locations();
  litmus.quantifier = Quantifier::Forall;
  litmus.condition_text = "forall true";
  if (!in.at_end() && !in.at("<<")) {
    reader.program.sites[0] = {0, in.line(), in.column()};
    const bool old_style = in.accept_word("final");
    litmus.quantifier = old_style ? Quantifier::Exists : read_quantifier(in);
    const size_t start = in.position();
    litmus.condition = FormulaReader(in, names).read();
    constexpr const char* quantifiers[] = {"exists ", "~exists ", "forall "};
    litmus.condition_text = quantifiers[unsigned(litmus.quantifier)] + std::string(in.since(start));
    std::ranges::replace(litmus.condition_text, '\n', ' ');
    in.accept(";");
    if (old_style && in.accept_word("with")) skip_expectations(in);
  }
  // herd7 passes text between << and >> to other tools.
  if (!in.at_end() && !in.at("<<")) in.fail_expecting("the end of the test");
  sort_observed(litmus);
}

Predicate read_predicate(const Program& program, std::string_view text) {
  const Litmus& litmus = program.litmus.value();
  Scanner in(text, "--outcome", {"."});
  const auto observe = [&](std::optional<uint32_t> thread, std::string_view name) {
    const std::string full = observed_name(litmus.dialect, thread, name);
    const auto found = std::ranges::find(litmus.observed, full, &Observed::name);
    if (found == litmus.observed.end()) in.fail("the test does not observe " + full + "; add it to `locations`");
    return named(found - litmus.observed.begin() + 1, value_bits);
  };
  const auto address = [&](std::string_view name) {
    const auto found = std::ranges::find(program.globals, name, &Variable::name);
    if (found == program.globals.end()) in.fail("there is no location " + std::string(name));
    return Location{uint32_t(found - program.globals.begin())}.pointer();
  };
  Predicate predicate = FormulaReader(in, {observe, address}).read();
  if (!in.at_end()) in.fail_expecting("the end of the outcome");
  std::vector<uint32_t> unmoved(litmus.observed.size());
  std::iota(unmoved.begin(), unmoved.end(), 0);
  renumber(predicate, unmoved);
  return predicate;
}

}  // namespace warpproof::litmus
