// `prove`: cheap proofs first, then cheap counterexamples, then costlier ones of each.
#include "verifier/prove/prove.hpp"

#include <fmt/format.h>

#include "verifier/check/driver.hpp"
#include "verifier/prove/kernel.hpp"
#include "verifier/prove/sampling.hpp"
#include "verifier/prove/variants.hpp"

namespace warpproof::prove {

namespace {

// Shares of --timeout.
constexpr double first_proof_share = 0.5, later_proof_share = 0.04, sampling_share = 0.2, first_search_share = 0.1,
                 search_share = 0.04;
constexpr uint32_t each_count_up_to = 8, most_sampled = 2048, most_sampled_with_invariants = 32, most_checked = 32;

std::string plural(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe(const LaunchShape& shape) {
  return plural(shape.grid.count(), "block") + " of " + plural(shape.block.count(), "thread");
}

class Prover {
 public:
  Prover(const Subject& subject, const Task& task, std::vector<Script>* certificate, Result& result)
      : subject_(subject), task_(task), certificate_(certificate), result_(result) {}

  void run() {
    std::vector<Effort> efforts;
    attempt([&] {
      Kernel& kernel = kernel_.emplace(task_, Launches::AnySize);
      resizable_ = !kernel.launches_again() && kernel.launch().shape.cluster.count() == 1 && !passes_own_size();
      const std::vector<Effort> all = kernel.efforts();
      buffer_ = kernel.system().buffer;
      resizable_ &= buffer_.empty();
      obstacle_ = host_obstacle(without_host_claims(*subject_.program), kernel.system(), {}, task_);
      if (obstacle_.empty()) efforts = all;
    });
    if (!efforts.empty() && !try_proof(efforts[0], first_proof_share) && resizable_) attempt([&] { sample(); });
    if (!proved_) fault_ ? check_counts(fault_threads_ - 1, search_share) : check_counts(2, first_search_share);
    for (size_t i = 1; i < efforts.size() && !proved_ && !fault_; ++i) try_proof(efforts[i], later_proof_share);
    if (proved_ && obstacle_.empty()) return;
    if (!fault_) check_as_written();
    if (!fault_ && !proved_) check_counts(most_checked, search_share);
    report();
  }

 private:
  // Keeps the first reason for which something could not be done.
  template <class Work>
  bool attempt(Work work) {
    try {
      work();
      return true;
    } catch (const Undecided& doubt) {
      if (obstacle_.empty()) obstacle_ = doubt.what();
      return false;
    }
  }

  Deadline share(double fraction) const {
    return Deadline(std::min(task_.deadline.remaining(), task_.options.timeout * fraction));
  }

  // Then a launch of another size would need other arguments.
  bool passes_own_size() {
    const auto& [shape, bytes, site] = kernel_.value().launch();
    for (const auto [offset, size] : task_.program.routines[shape.kernel].parameters) {
      uint64_t value = 0;
      for (uint32_t i = 0; i < std::min(size, 8U); ++i) value |= uint64_t(bytes.at(offset + i)) << (8 * i);
      if (value > 1 && (value == shape.grid.count() || value == shape.block.count() ||
                        value == shape.grid.count() * shape.block.count()))
        return true;
    }
    return false;
  }

  LaunchShape sized(uint32_t blocks, uint32_t threads) const {
    LaunchShape shape = kernel_.value().launch().shape;
    shape.grid = {blocks};
    shape.block = {threads};
    return shape;
  }

  // Threads in blocks of their own, and, if the kernel can tell the difference, in one block.
  std::vector<LaunchShape> shapes(uint32_t count) const {
    const Routine& routine = task_.program.routines[kernel_.value().launch().shape.kernel];
    const bool minds_blocks =
        task_.options.lockstep || !task_.program.shared.empty() ||
        std::ranges::any_of(routine.code, [](const Instruction& one) {
          return one.code == Opcode::Identify || one.code == Opcode::Barrier || one.code == Opcode::Collective;
        });
    std::vector<LaunchShape> all{sized(count, 1)};
    if (minds_blocks && count > 1 && count <= routine.max_threads) all.push_back(sized(1, count));
    if (minds_blocks && count > 2 && count % 2 == 0) all.push_back(sized(count / 2, 2));
    return all;
  }

  bool try_proof(Effort effort, double fraction) {
    Kernel& kernel = kernel_.value();
    const Deadline deadline = share(fraction);
    std::optional<Proof> proof;
    proved_ = attempt([&] {
      proof.emplace(kernel.system_for_proofs(), effort, deadline).prove_everything(task_.options);
      const LaunchShape& written = kernel.launch().shape;
      kernel.require_an_execution(written.grid.count() * written.block.count() <= most_sampled ? written : sized(1, 1),
                                  deadline);
      result_.sections = {proof.value().tell()};
    });
    if (!proof) return false;
    if (const auto breach = proof->breach(); breach && result_.sections.empty()) result_.sections.push_back(*breach);
    if (!proved_) return false;
    obstacle_ = host_obstacle(*subject_.program, kernel.system(), {}, task_);
    if (obstacle_.empty() && subject_.source && kernel.system().may_fuse()) obstacle_ = optimised_obstacle();
    proof->list_assumptions(result_);
    kernel.list_accepted_races(result_);
    result_.assume("the kernel's arguments and the memory at its launch are as main() makes them");
    result_.assume("a y or z extent that is 1 in main()'s launch stays 1");
    if (auto section =
            kernel.can_sample(sized(3, 1)) ? Sampler(kernel.system(), task_.deadline).order_dependence() : std::nullopt)
      result_.sections.push_back(std::move(*section));
    result_.complete = obstacle_.empty();
    if (result_.complete) result_.terminates = true;
    if (certificate_)
      for (auto& [title, text] : proof->argument.certificate())
        certificate_->push_back({std::move(title), std::move(text)});
    return true;
  }

  // Where products may be fused into sums, the code that a GPU runs needs a proof of its own.
  std::string optimised_obstacle() const try {
    const Program program = subject_.source->as_optimised();
    const Deadline deadline = task_.deadline.portion(first_proof_share);
    const Task task{program, task_.model, task_.options, deadline};
    Kernel kernel(task, Launches::AnySize);
    const std::vector<Effort> efforts = kernel.efforts();
    for (size_t i = 0;; ++i) {
      try {
        Proof(kernel.system_for_proofs(), efforts[i], deadline).prove_everything(task.options);
        return "";
      } catch (const Unproved&) {
        if (i + 1 == efforts.size()) throw;
      }
    }
  } catch (const Undecided& doubt) {
    return std::string(
               "no proof was found for the optimised code, which may fuse a multiplication and an addition "
               "(__fmul_rn prevents that): ") +
           doubt.what();
  }

  void note_fault(std::vector<Finding> findings, const LaunchShape& shape) {
    fault_ = shape;
    fault_threads_ = shape.grid.count() * shape.block.count();
    result_.findings = std::move(findings);
  }

  bool sample_at(Sampler& sampler, uint32_t count) {
    for (const LaunchShape& shape : shapes(count))
      if (auto finding = kernel_.value().can_sample(shape) ? sampler.find_fault(shape) : std::nullopt)
        return note_fault({std::move(*finding)}, shape), true;
    sampled_ = std::max(sampled_, count);
    return false;
  }

  // Small counts one by one; then doubling, and halving back to the first that fails.
  void sample() {
    System& system = kernel_.value().system();
    const Deadline deadline = share(sampling_share);
    Sampler sampler(system, deadline, task_.options.scheduler);
    const uint32_t most = system.invariants.empty() ? most_sampled : most_sampled_with_invariants;
    for (uint32_t count = 1; !sample_at(sampler, count);
         count = count < each_count_up_to ? count + 1 : std::min(2 * count, most))
      if (count == most) return;
    while (sampled_ + 1 < fault_threads_) sample_at(sampler, (sampled_ + fault_threads_) / 2);
  }

  // Returns whether the check covered everything.
  bool check_launch(const Subject& subject, const LaunchShape& shape, bool as_written, const Deadline& deadline) {
    CheckOptions options = task_.options;
    options.timeout = deadline.remaining();
    if (options.scheduler == Scheduler::Default) options.scheduler = Scheduler::Cuda;
    Result checked;
    attempt([&] { checked = check(subject, options); });
    const auto is_about_sizes = [&](const Finding& finding) {
      return !as_written &&
             (finding.kind == FindingKind::OutOfBounds || finding.kind == FindingKind::UninitializedRead ||
              finding.kind == FindingKind::InvalidLaunch);
    };
    if (std::erase_if(checked.findings, is_about_sizes)) {
      obstacle_ += fmt::format(
          "; with {} the program's buffers are too small or too large, so they need a general claim", describe(shape));
      return resizable_ = false;
    }
    if (!std::ranges::all_of(checked.findings, &Finding::accepted)) note_fault(std::move(checked.findings), shape);
    right_as_written_ |= as_written && checked.verdict == Verdict::Verified;
    return checked.complete;
  }

  // Every execution, at growing counts.
  void check_counts(uint32_t most, double fraction) {
    const Deadline deadline = share(fraction);
    const auto resized = [&](const std::shared_ptr<const Program>& program, const LaunchShape& shape) {
      return program ? std::make_shared<const Program>(
                           with_launch_size(without_host_claims(*program), shape.grid, shape.block))
                     : nullptr;
    };
    const uint32_t known_fault = fault_threads_;
    for (bool covered = true; resizable_ && covered && checked_ < std::min(most, most_checked); checked_ += covered)
      for (const LaunchShape& shape : shapes(checked_ + 1)) {
        Subject subject{subject_.file, resized(subject_.program, shape)};
        subject.specified = resized(subject_.specified, shape);
        covered &= check_launch(subject, shape, false, deadline);
        if (fault_threads_ != known_fault) return;
      }
  }

  void check_as_written() {
    check_launch(subject_, kernel_ ? kernel_->launch().shape : LaunchShape{}, true, share(search_share));
    as_written_ = fault_.has_value();
  }

  void report() {
    const std::string checked =
        checked_ == 0 ? "" : "no execution fails a claim with up to " + plural(checked_, "thread");
    if (!fault_) {
      result_.reason = proved_ ? obstacle_ : "no proof was found: " + obstacle_;
      if (!proved_ && !buffer_.empty())
        result_.reason += "; the buffer " + buffer_ +
                          " is indexed by the thread, so it needs a claim that holds for every size of launch";
      if (right_as_written_) result_.notes.emplace_back("the launch as written is verified");
      if (!checked.empty()) result_.notes.push_back(checked);
      if (sampled_ > checked_)
        result_.notes.push_back("random runs with up to " + plural(sampled_, "thread") + " showed no fault");
      return;
    }
    result_.engine = "counterexample search";
    if (result_.has(FindingKind::NonTermination)) result_.terminates = false;
    if (as_written_) return result_.notes.emplace_back("the launch as written is wrong"), void();
    const bool smallest = checked_ + 1 == fault_threads_;
    result_.notes.push_back(fmt::format("the smallest counterexample{} has {}{}", smallest ? "" : " found",
                                        describe(*fault_), checked.empty() ? "" : "; " + checked));
    attempt([&] {
      Kernel& kernel = kernel_.value();
      if (auto section = kernel.can_sample(sized(2, 1)) ? Sampler(kernel.system(), task_.deadline).breaking_floats()
                                                        : std::nullopt)
        result_.sections.push_back(std::move(*section));
    });
  }

  const Subject& subject_;
  const Task& task_;
  std::vector<Script>* certificate_;
  Result& result_;
  std::optional<Kernel> kernel_;
  std::optional<LaunchShape> fault_;
  std::string obstacle_, buffer_;
  uint32_t fault_threads_ = 0, checked_ = 0, sampled_ = 0;
  bool resizable_ = false, proved_ = false, as_written_ = false, right_as_written_ = false;
};

}  // namespace

Result prove(const Subject& subject, const CheckOptions& options, std::vector<Script>* certificate) {
  if (subject.program->litmus)
    throw InputError(subject.file + ": a litmus test has a fixed set of threads; use `check`");
  const Deadline deadline(options.timeout);
  const Task task{subject.specified ? *subject.specified : *subject.program, model_for(*subject.program, options),
                  options, deadline};
  Result result{.file = subject.file, .program = subject.program, .model = task.model.name, .engine = "induction"};
  Prover(subject, task, certificate, result).run();
  conclude(result, options);
  return result;
}

}  // namespace warpproof::prove
