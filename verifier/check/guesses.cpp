#include "verifier/check/guesses.hpp"

#include <algorithm>

#include "verifier/prove/specification.hpp"

namespace warpproof {

namespace {

bool in_doubt(const Finding& finding) { return finding.guessed && !finding.accepted; }

std::vector<Finding> faults_of_example(const Subject& subject, ptx::Example example, const CheckOptions& options) {
  Program linked = subject.source->as_example(example);
  if (subject.specified) linked = prove::without_invariants(linked);
  const auto program = std::make_shared<const Program>(std::move(linked));
  std::vector<Finding> faults = check({subject.file, program}, options).findings;
  std::erase_if(faults, [](const Finding& fault) {
    return fault.accepted || (fault.guessed && fault.kind != FindingKind::NonTermination);
  });
  for (Finding& fault : faults) fault.program = program;
  return faults;
}

}  // namespace

void confirm_guesses(const Subject& subject, const CheckOptions& options, const Deadline& deadline, Result& result) {
  const auto doubted = std::ranges::find_if(result.findings, in_doubt);
  if (doubted == result.findings.end() || !subject.source) return;
  const std::string reason =
      "a fault may depend on a clock or on a property of the GPU, and no example shows it: " + doubted->message;
  // A state that holds the time never repeats.
  const bool clocks = !result.has(FindingKind::NonTermination);
  std::vector<Finding> confirmed;
  for (unsigned gpu = 0; gpu < std::size(ptx::example_gpus) && confirmed.empty(); ++gpu) {
    CheckOptions briefly = options;
    briefly.timeout = deadline.remaining() / 2;
    confirmed = faults_of_example(subject, {gpu, clocks}, briefly);
    if (!confirmed.empty())
      result.notes.push_back("where GPUs differ, the trace is that of " + std::string(ptx::example_gpus[gpu]));
  }
  const auto stands = [&](const Finding& finding) {
    return !in_doubt(finding) || std::ranges::count(confirmed, finding.kind, &Finding::kind) > 0;
  };
  if (!std::ranges::all_of(result.findings, stands)) result.complete = false, result.terminates.reset();
  std::erase_if(result.findings, in_doubt);
  for (Finding& finding : confirmed) result.add(std::move(finding));
  conclude(result, options);
  if (result.verdict == Verdict::Unknown) result.reason = reason;
}

}  // namespace warpproof
