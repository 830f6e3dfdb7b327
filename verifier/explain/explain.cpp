#include "verifier/explain/explain.hpp"

#include "verifier/explain/derivation.hpp"
#include "verifier/explain/fault.hpp"
#include "verifier/explain/outcome.hpp"
#include "verifier/repair/advice.hpp"
#include "verifier/repair/search.hpp"

namespace warpproof::explain {

namespace {

void explain_findings(const Task& task, const Subject& subject, const Result& under_sc, Result& result) {
  const bool weak = repair::symptoms_of(result) & ~repair::symptoms_of(under_sc) & repair::weak_outcome;
  for (Finding& finding : result.findings) {
    // A litmus test's failed claim is its outcome, which has its own section and is the better story.
    if (task.program.litmus && (!finding.witness || (weak && finding.kind == FindingKind::DataRace))) continue;
    result.sections.push_back(explain_finding(task, finding, under_sc));
  }
  if (result.verdict != Verdict::Violated || (task.program.litmus && !result.has(FindingKind::NonTermination))) return;
  if (auto conditions = explain_conditions(task, subject, result)) result.sections.push_back(std::move(*conditions));
}

Section explain_verified(const Task& task) {
  return {"Why it is verified",
          {{"Every execution of this launch that the " + task.model.name +
            " model allows was covered: each one ends, and none fails a claim. `warpproof prove` looks for the "
            "invariant behind that, for any number of threads."}}};
}

}  // namespace

Result explain(Subject subject, const CheckOptions& checking, const cuda::SourceOptions& reading,
               const Options& options) {
  const Deadline deadline(checking.timeout);
  if (!options.outcome.empty())
    subject.program = std::make_shared<Program>(asking_about(*subject.program, options.outcome));
  for (const std::string& name : options.models) cat::load_model(name);
  Result result = check(subject, checking);
  if (!result.program) return result;
  const Task task{subject.specified ? *subject.specified : *subject.program, model_for(*result.program, checking),
                  checking, deadline};
  try {
    if (result.condition) {
      explain_outcome(task, result.sections);
      result.sections.push_back(compare_models(task, options.models));
    } else if (result.verdict == Verdict::Verified) {
      result.sections.push_back(explain_verified(task));
    }
    Result under_sc;
    if (repair::symptoms_of(result)) {
      CheckOptions in_turns = checking;
      in_turns.model = "sc";
      under_sc = repair::recheck({task.program, sc_model(), in_turns, deadline.portion(0.5)});
    }
    explain_findings(task, subject, under_sc, result);
    if (options.repair) repair::advise(task, reading, under_sc, result);
  } catch (const Undecided& doubt) {
    result.notes.push_back(std::string("the explanation is incomplete: ") + doubt.what());
  }
  return result;
}

}  // namespace warpproof::explain
