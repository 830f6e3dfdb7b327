#include "verifier/check/driver.hpp"

#include <cmath>
#include <set>

#include "verifier/check/bounded.hpp"
#include "verifier/check/guesses.hpp"
#include "verifier/enumerate/enumerator.hpp"
#include "verifier/explore/explorer.hpp"
#include "verifier/ir/flow.hpp"
#include "verifier/prove/prove.hpp"
#include "verifier/smt/engine.hpp"

namespace warpproof {

namespace {

// Past this many steps without a new outcome, another engine is likely to be faster.
constexpr uint64_t enumeration_budget = 1ULL << 22;

// Past this many moves of the explorer, trying for a proof costs little in comparison.
constexpr uint64_t moves_before_proof = 300'000, moves_before_long_proof = 3'000'000;
// A proof takes a fifth of the time that it is given. Most come within a second, and most failures are slow.
constexpr double seconds_for_brief_proof = 8;

struct Attempt {
  const char* name;
  void (*run)(const Task&, Result&);
};

bool is_built_in(const cat::Model& model) {
  return std::ranges::any_of(cat::built_in_models(), [&](const std::string& name) {
    return cat::load_model(name).structure == model.structure;
  });
}

void by_solver(const Task& task, Result& result) {
  const bool symmetric = task.options.reductions && !task.program.litmus && is_built_in(task.model);
  check_bounded(task, [&](Unfolding& unfolding) { return smt::make_engine(task, unfolding, symmetric); }, result);
}

void by_enumeration(const Task& task, Result& result) {
  check_bounded(
      task,
      [&](Unfolding& unfolding) {
        return make_enumerator(task, unfolding, task.options.engine == Engine::Auto ? enumeration_budget : ~0ULL);
      },
      result);
}

void by_states(const Task& task, Result& result) { explore::explore(task, result); }

bool settled_by_proof(const Task& task, Result& result, double seconds = INFINITY) try {
  if (!result.findings.empty()) return false;
  const Deadline deadline(std::min(seconds, task.deadline.remaining()));
  prove::settle({task.program, task.model, task.options, deadline}, result);
  result.engine = "induction";
  return true;
} catch (const Undecided&) {
  task.deadline.check();
  return false;
}

void by_states_or_proof(const Task& task, Result& result) {
  unsigned proofs_tried = 0;
  try {
    explore::explore(task, result, [&](uint64_t moves) {
      if (proofs_tried == 2 || moves < (proofs_tried == 0 ? moves_before_proof : moves_before_long_proof)) return false;
      return settled_by_proof(task, result, proofs_tried++ == 0 ? seconds_for_brief_proof : INFINITY);
    });
  } catch (const Exhausted&) {
    throw;
  } catch (const Undecided&) {
    if (proofs_tried > 0 || !settled_by_proof(task, result, seconds_for_brief_proof)) throw;
  }
}

void by_proof_or_solver(const Task& task, Result& result) {
  if (!settled_by_proof(task, result)) by_solver(task, result);
}

std::vector<Attempt> plan(const Task& task) {
  const Program& program = task.program;
  const Engine engine = task.options.engine;
  std::vector<Attempt> attempts;
  const bool by_state = engine != Engine::Z3 && explore::can_explore(program, task.model);
  const bool symbolic = program.find(
      [](const Instruction& at) { return at.code == Opcode::Any && at.kind<Input>() != Input::Unknowable; });
  const bool by_proof = engine == Engine::Auto && !program.litmus && task.options.reductions;
  const bool loops = std::ranges::any_of(program.routines, has_loop);
  if (by_state && !symbolic && (!program.litmus || loops))
    attempts.push_back({"explore", by_proof && !task.options.all_outcomes ? by_states_or_proof : by_states});
  if (engine != Engine::Z3 && program.litmus) attempts.push_back({"explore", by_enumeration});
  if (by_state && program.litmus && !loops) attempts.push_back({"explore", by_states});
  if (engine != Engine::Explore && !(task.options.lockstep && !program.litmus))
    attempts.push_back({"z3", by_proof && symbolic ? by_proof_or_solver : by_solver});
  if (by_state && symbolic) attempts.push_back({"explore", by_states});
  if (attempts.empty()) throw Undecided("this engine cannot check this program under these options; try --engine auto");
  return attempts;
}

bool violates(const Finding& finding, const Program& program, const CheckOptions& options) {
  if (finding.kind == FindingKind::ModelFlag) return !program.litmus;
  return finding.kind != FindingKind::DataRace || !(program.litmus || options.allow_races);
}

Result check_program(const std::shared_ptr<const Program>& program, const CheckOptions& options,
                     const Deadline& deadline) {
  const Task task{*program, model_for(*program, options), options, deadline};
  Result result{.program = program, .model = task.model.name};
  for (const Attempt& attempt : plan(task)) {
    result.engine = attempt.name;
    try {
      attempt.run(task, result);
      result.reason.clear();
      break;
    } catch (const Exhausted& limit) {
      result.reason += (result.reason.empty() ? "" : "; then ") + std::string(limit.what());
      break;
    } catch (const Undecided& doubt) {
      if (result.reason.find(doubt.what()) == std::string::npos)
        result.reason += (result.reason.empty() ? "" : "; and ") + std::string(doubt.what());
    }
  }
  return result;
}

// The engines never see invariants. The prover goes first, since they may take all the time.
Result check_with_invariants(const Subject& subject, const CheckOptions& options, const Deadline& deadline) {
  const cat::Model& model = model_for(*subject.program, options);
  Result stated{.program = subject.program, .model = model.name, .engine = "interleavings"};
  try {
    prove::check_invariants({*subject.specified, model, options, deadline.portion(0.5)}, stated);
  } catch (const Undecided& doubt) {
    stated.reason = doubt.what();
  }
  if (!stated.findings.empty()) return stated;
  Result result = check_program(subject.program, options, deadline);
  if (stated.reason.empty()) return result;
  result.complete = false;
  result.reason += (result.reason.empty() ? "" : "; and ") + stated.reason;
  result.sections = std::move(stated.sections);
  return result;
}

bool may_fuse(const Routine& kernel) {
  const auto does = [&](Op op) {
    return std::ranges::any_of(
        kernel.code, [op](const Instruction& at) { return at.code == Opcode::Compute && at.operation.op == op; });
  };
  return does(Op::FloatMul) && does(Op::FloatAdd);
}

// The optimiser may assume that there are no races, and may fuse a product into a sum. Where either
// applies, the code that a GPU runs can do what the source does not.
void check_optimised(const Subject& subject, const CheckOptions& options, const Deadline& deadline, Result& result) {
  const auto& routines = subject.program->routines;
  const bool races = options.allow_races && result.has(FindingKind::DataRace);
  if (!subject.source || result.verdict != Verdict::Verified ||
      !(races || std::any_of(routines.begin() + 1, routines.end(), may_fuse)))
    return;
  const auto program = std::make_shared<const Program>(subject.source->as_optimised());
  Result optimised = check_program(program, options, deadline);
  for (Finding& finding : optimised.findings) {
    if (finding.kind == FindingKind::DataRace && races) continue;
    finding.program = program;
    finding.help =
        races
            ? "this is in the optimised code: a compiler may assume that plain accesses do not race"
            : "this is in the optimised code, which may fuse a multiplication and an addition; __fmul_rn prevents that";
    result.add(std::move(finding));
  }
  if (optimised.terminates != true) result.terminates = optimised.terminates;
  if (!optimised.reason.empty()) result.reason = "in the optimised code, " + optimised.reason;
  result.complete &= optimised.complete;
  // Outcomes name objects by number, and the two builds may number them differently.
  const auto texts = [](const Result& of) {
    std::set<std::string> all;
    for (const Outcome& outcome : of.outcomes) all.insert(outcome.text);
    return all;
  };
  result.outcomes_complete &= optimised.outcomes_complete && std::ranges::includes(texts(result), texts(optimised));
  conclude(result, options);
}

void remark_on_races(Result& result) {
  if (!result.has(FindingKind::DataRace)) return;
  result.assume("aligned racing accesses of one size do not tear");
  if (result.verdict == Verdict::Violated && result.complete &&
      std::ranges::count(result.findings, FindingKind::DataRace, &Finding::kind) == std::ssize(result.findings))
    result.notes.emplace_back("despite the race, every assertion holds under PTX's rules (see --allow-races)");
}

void answer_condition(const Litmus& litmus, Result& result) {
  const bool hit = std::ranges::any_of(result.outcomes, &Outcome::hit);
  if (hit || result.outcomes_complete) result.condition = hit == (litmus.quantifier == Quantifier::Exists);
  if (hit && litmus.quantifier != Quantifier::Exists)
    result.add({FindingKind::Assertion,
                "the model allows " + std::ranges::find_if(result.outcomes, &Outcome::hit)->text,
                {{0, "this claim fails"}},
                "`warpproof explain` shows an execution with this outcome"});
}

}  // namespace

const cat::Model& model_for(const Program& program, const CheckOptions& options) {
  if (!options.model.empty()) return cat::load_model(options.model);
  const Dialect dialect = program.litmus ? program.litmus->dialect : Dialect::Ptx;
  return cat::load_model(dialect == Dialect::C ? "rc11" : dialect == Dialect::X86 ? "tso" : "ptx");
}

void conclude(Result& result, const CheckOptions& options) {
  for (Finding& finding : result.findings) finding.accepted = !violates(finding, *result.program, options);
  if (!std::ranges::all_of(result.findings, &Finding::accepted)) result.verdict = Verdict::Violated;
  else result.verdict = result.complete && result.terminates == true ? Verdict::Verified : Verdict::Unknown;
}

Result check(const Subject& subject, const CheckOptions& options) {
  const Deadline deadline(options.timeout);
  Result result = subject.specified ? check_with_invariants(subject, options, deadline)
                                    : check_program(subject.program, options, deadline);
  result.file = subject.file;
  if (subject.program->litmus) answer_condition(*subject.program->litmus, result);
  conclude(result, options);
  if (subject.program->litmus) return result;
  confirm_guesses(subject, options, deadline, result);
  check_optimised(subject, options, deadline, result);
  remark_on_races(result);
  return result;
}

Result guarded(const std::string& file, const std::function<Result()>& work) {
  const Deadline clock(0);
  Result result;
  try {
    result = work();
  } catch (const InputError& error) {
    result = {.verdict = Verdict::Error, .reason = error.what()};
  } catch (const Undecided& doubt) {
    result = {.reason = doubt.what()};
  } catch (const std::bad_alloc&) {
    result = {.reason = "memory ran out"};
  } catch (const std::exception& error) {
    result = {.reason = std::string("internal error: ") + error.what(), .internal_error = true};
  }
  result.file = file;
  result.seconds = clock.elapsed();
  return result;
}

}  // namespace warpproof
