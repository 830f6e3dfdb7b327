// Runs a CUDA program. main() is interpreted up to a launch, the GPU runs many instances of that
// launch, and main() goes on once for each different memory that they leave.
#include <fmt/ranges.h>

#include <set>

#include "kernels/device/sample.h"
#include "kernels/runner/experiment.hpp"
#include "kernels/runner/instances.hpp"
#include "kernels/runner/rewriter.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof::runner {

namespace {

using device::Stop;

constexpr unsigned max_launches = 5000;
constexpr size_t max_new_endings = 32;  // judged after one batch
constexpr uint64_t max_kept_bytes = 256 << 20, ending_bytes = 4 << 10, host_bytes = 64 << 10;
constexpr uint32_t instances_of_one_input = 512;

// A point in main(): before a launch, or at an end.
struct Node {
  std::optional<explore::HostRun> host;
  std::optional<explore::HostRun::Launch> launch;
  Image image;
  unsigned launch_number = 0;
  std::optional<std::vector<std::vector<device::Cue>>> scripts;
  std::map<uint64_t, std::shared_ptr<Node>> after;  // by the key of an ending, or 0 for a failed kernel
  std::optional<Outcome> outcome;                   // at an end, unless an assumption was broken
  std::string failure;
};

// The size of a kernel's batches grows until they take a few milliseconds, and its patience with
// loops shrinks once it is known how long a run takes.
struct Pace {
  uint32_t instances = 1;
  double patience = 0.25;
  bool measured = false;

  void adapt(uint32_t count, double seconds, bool some_ended) {
    if (some_ended && !std::exchange(measured, true)) patience = std::clamp(30 * seconds, 0.003, 2.0);
    if (!measured) patience = 0.003;
    if (seconds < 0.008 && count >= instances) instances *= 4;
    else if (seconds > 0.05) instances = std::max(1U, count / 2);
  }
};

std::string show_input(uint64_t bits, unsigned bytes, bool is_float) {
  return is_float ? show_float(bits, bytes) : std::to_string(to_signed(bits, bytes * 8));
}

class ProgramExperiment final : public Experiment {
 public:
  ProgramExperiment(const Preparation& preparation, const Program& optimised)
      : shared_program_(preparation.subject.program),
        program_(*shared_program_),
        symbols_(program_, optimised),
        seed_(preparation.seed),
        timeout_(preparation.options.timeout),
        has_claims_(program_.has(Opcode::Contribute)),
        bookkeeping_(bookkeeping_module(preparation.architecture)) {
    const ptx::Module& module = preparation.subject.source->optimised_module();
    const bool is_own_ptx = preparation.subject.file.ends_with(".ptx");
    for (const Routine& routine : program_.routines)
      if (const ptx::Function* kernel = module.function(routine.symbol);
          kernel && kernel->is_kernel && routine.symbol.find("__warpproof_") == std::string::npos)
        for (const bool gated : {false, true})
          modules_[{routine.symbol, gated}] =
              rewrite_kernel(*kernel, {module, symbols_, preparation.architecture, gated, is_own_ptx});
    for (const Finding& finding : preparation.result.findings)
      if (finding.witness && !finding.accepted)
        counterexamples_.emplace_back(finding.program ? finding.program : preparation.result.program, finding.witness);
    for (Outcome& outcome : preparation.result.outcomes) outcome = named(outcome);
    // Holding lanes back would break what --warps lockstep assumes.
    if (!preparation.options.lockstep) schedules_.push_back(Schedule::Perturbed);
    if (!preparation.options.lockstep && !counterexamples_.empty()) schedules_.push_back(Schedule::Steered);
  }

  void run(Gpu& gpu, double seconds, Hardware& hardware) override {
    gpu_ = &gpu;
    hardware_ = &hardware;
    for (const Schedule schedule : schedules_) {
      schedule_ = schedule;
      Hardware::Effort& effort = hardware.efforts[unsigned(schedule)];
      stop_at_ = effort.seconds + seconds / double(schedules_.size());
      do {
        clock_ = Deadline(0);
        loading_ = 0;
        runs_before_ = effort.runs;
        run_from_start();
        effort.seconds += clock_.elapsed() - loading_;
      } while (effort.seconds < stop_at_ && !interrupted);
    }
  }

  std::vector<SourceFile> code() const override {
    std::vector<SourceFile> files;
    files.reserve(modules_.size() + 1);
    for (const auto& [key, text] : modules_)
      files.push_back({fmt::format(".{}.{}.ptx", files.size() / 2, key.second ? "gated" : "natural"), text});
    files.push_back({".bookkeeping.ptx", bookkeeping_});
    return files;
  }

 private:
  using Branch = std::pair<std::shared_ptr<Node>, uint64_t>;  // and how many runs reached it

  // Outcomes are counted by their text, which shows only a part of memory.
  Outcome named(Outcome outcome) {
    const auto [entry, fresh] = names_.try_emplace(outcome.values, outcome.text);
    if (fresh && !names_taken_.insert(outcome.text).second)
      entry->second += fmt::format(" (variant {:06x})", fingerprint_all(outcome.values).low >> 40);
    outcome.text = entry->second;
    return outcome;
  }

  void run_from_start() {
    if (!root_ || !host_inputs_.empty()) {
      root_.reset();
      kept_bytes_ = 0;
      host_inputs_.clear();
      const auto draw = [this, style = device::mix(++seed_)](const Instruction& any) {
        const uint64_t bits = device::sample(style, host_inputs_.size(), any.result.width, any.detail);
        host_inputs_.push_back(show_input(bits, any.result.width / 8, any.detail));
        return bits;
      };
      root_ = advance({program_, host_deadline_, draw}, 0);
    }
    if (!root_->launch && host_inputs_.empty()) throw Undecided("the program ends before it launches a kernel");
    const uint32_t count = root_->launch ? batch_size(*root_) : 1;
    follow(*root_, host_inputs_.empty() ? count : std::min(count, instances_of_one_input));
  }

  std::shared_ptr<Node> advance(const explore::HostRun& from, unsigned launches) {
    if (launches == max_launches) throw Undecided("a GPU run has a limit of 5,000 launches");
    host_deadline_ = Deadline(timeout_);
    auto node = std::make_shared<Node>();
    explore::HostRun& host = node->host.emplace(from);
    if ((node->launch = host.advance())) {
      node->image = Image::of(host, symbols_.extras);
      node->launch_number = launches + 1;
      return node;
    }
    if (!host.broke_assumption()) node->outcome = named(host.outcome());
    if (const auto failure = host.failure()) node->failure = failure->message;
    node->host.reset();
    return node;
  }

  const std::string& kernel_of(const Node& node) const {
    return program_.routines[node.launch.value().shape.kernel].symbol;
  }
  Pace& pace_of(const Node& node) { return paces_[{kernel_of(node), schedule_}]; }
  uint32_t batch_size(const Node& node) {
    return std::min(pace_of(node).instances,
                    Batch{node.image, node.launch.value(), kernel_of(node), has_claims_}.capacity());
  }

  // Runs that are still under way when time is up are not counted.
  void follow(Node& node, uint64_t count) {
    Hardware::Effort& effort = hardware_->efforts[unsigned(schedule_)];
    if (!node.launch) {
      effort.runs += count;
      if (node.outcome) hardware_->record(node.outcome->text, node.outcome->hit, schedule_, count);
      else hardware_->discarded += count;
      return;
    }
    const auto late = [&] {
      return effort.runs > runs_before_ && effort.seconds + clock_.elapsed() - loading_ > stop_at_;
    };
    while (count > 0 && !interrupted && !late()) {
      const uint32_t some = std::min<uint64_t>(count, batch_size(node));
      count -= some;
      for (const auto& [next, runs] : launch(node, some)) follow(*next, runs);
    }
  }

  std::span<const device::Cue> choose_script(Node& node) const {
    if (schedule_ != Schedule::Steered) return {};
    if (!node.scripts) {
      node.scripts.emplace();
      for (const auto& [program, witness] : counterexamples_)
        node.scripts->push_back(write_script(*program, *witness, node.launch.value().shape, node.launch_number));
    }
    return (*node.scripts)[device::mix(seed_) % node.scripts->size()];
  }

  std::vector<Branch> launch(Node& node, uint32_t count) {
    const auto module = modules_.find({kernel_of(node), schedule_ != Schedule::Natural});
    if (module == modules_.end()) throw Undecided("the optimised build lacks a kernel that main() launches");
    const double before_loading = clock_.elapsed();
    gpu_->use(bookkeeping_);
    gpu_->use(module->second);
    const double start = clock_.elapsed();
    loading_ += start - before_loading;
    Pace& pace = pace_of(node);
    const Batch batch{node.image,          node.launch.value(),  kernel_of(node), has_claims_,
                      choose_script(node), device::mix(++seed_), pace.patience};
    const Instances instances(*gpu_, module->second, bookkeeping_, batch, count);
    pace.adapt(count, clock_.elapsed() - start,
               !instances.endings.empty() || !std::ranges::all_of(instances.stops, [](const Gpu::Count& stop) {
                 return Stop(stop.key) <= Stop::Discarded;
               }));
    std::vector<Branch> branches;
    for (const Gpu::Count& stop : instances.stops) {
      if (Stop(stop.key) <= Stop::Discarded)
        count_apart(Stop(stop.key) == Stop::Abandoned ? hardware_->abandoned : hardware_->discarded, stop.runs);
      else branches.emplace_back(after_failure(node, instances, stop.example.at(0)), stop.runs);
    }
    size_t judged = 0;
    for (const Gpu::Count& ending : instances.endings) {
      if (const auto known = node.after.find(ending.key); known != node.after.end() && !ending.example.empty())
        branches.emplace_back(known->second, ending.runs);
      else if (ending.example.empty() || ++judged > max_new_endings) count_apart(hardware_->unlisted, ending.runs);
      else branches.emplace_back(after_ending(node, instances, ending), ending.runs);
    }
    return branches;
  }

  void count_apart(uint64_t& counter, uint64_t runs) {
    counter += runs;
    hardware_->efforts[unsigned(schedule_)].runs += runs;
  }

  std::shared_ptr<Node> after_ending(Node& node, const Instances& instances, const Gpu::Count& ending) {
    explore::HostRun host = node.host.value();
    node.image.write_back(instances.final_bytes(ending.example[0]), host);
    std::shared_ptr<Node> next = advance(host, node.launch_number);
    if (!next->failure.empty() && hardware_->failure.empty())
      describe(next->failure, instances.record(ending.example[0]));
    const uint64_t bytes = next->launch ? host_bytes + 2 * next->image.bytes.size() : ending_bytes;
    if (kept_bytes_ + bytes <= max_kept_bytes) kept_bytes_ += bytes, node.after[ending.key] = next;
    return next;
  }

  std::shared_ptr<Node> after_failure(Node& node, const Instances& instances, uint64_t instance) {
    if (hardware_->failure.empty()) {
      const device::Record record = instances.record(instance);
      describe(cause(node, record), record);
    }
    std::shared_ptr<Node>& next = node.after[0];
    if (next) return next;
    explore::HostRun host = node.host.value();
    host.kernel_failed();
    return next = advance(host, node.launch_number);
  }

  std::string cause(const Node& node, const device::Record& record) const {
    const Stop stop = Stop(record.stop);
    if (stop == Stop::InvalidAccess) return "a kernel's access is out of bounds, misaligned or not allowed";
    const uint32_t extra = address::object(record.detail) - (device::object_numbers - symbols_.extras.size());
    const bool is_extra = extra < symbols_.extras.size();
    const Program texts{.globals = is_extra ? symbols_.extras : program_.globals};
    const uint64_t text = is_extra ? address::of(Space::Global, extra) : record.detail;
    if (stop != Stop::Claim)
      return describe_failure(texts, stop == Stop::Trap ? Failure::Trap : Failure::Assertion, text);
    const auto holder = std::ranges::find_if(node.image.objects, [&](const device::Placed& object) {
      return object.writable && record.detail - object.offset < object.size;
    });
    const size_t index = holder - node.image.objects.begin() - node.image.extras;
    const std::vector<explore::HostRun::Object> objects = node.host.value().objects();
    return (index < objects.size() ? objects[index].name : "a cell") + " is not the fold of its contributions";
  }

  void describe(const std::string& cause, const device::Record& record) {
    std::vector<std::string> inputs = host_inputs_;
    for (uint32_t i = 0; i < std::min(record.draws, device::logged_inputs); ++i)
      inputs.push_back(show_input(record.inputs[i], record.input_bytes[i], record.input_is_float[i]));
    if (inputs.size() > device::logged_inputs || record.draws > device::logged_inputs) {
      inputs.resize(device::logged_inputs);
      inputs.emplace_back("...");
    }
    hardware_->failure =
        inputs.empty() ? cause : fmt::format("{}, with any() giving {}", cause, fmt::join(inputs, ", "));
  }

  std::shared_ptr<const Program> shared_program_;
  const Program& program_;
  Symbols symbols_;
  std::map<std::vector<uint64_t>, std::string> names_;  // of outcomes, by their values
  std::set<std::string> names_taken_;
  uint64_t seed_;
  double timeout_;
  bool has_claims_;
  std::string bookkeeping_;
  std::map<std::pair<std::string, bool>, std::string> modules_;  // by kernel, and whether gated
  std::vector<std::pair<std::shared_ptr<const Program>, std::shared_ptr<const Witness>>> counterexamples_;
  std::vector<Schedule> schedules_{Schedule::Natural};
  std::map<std::pair<std::string, Schedule>, Pace> paces_;
  Deadline host_deadline_{timeout_};
  std::shared_ptr<Node> root_;
  std::vector<std::string> host_inputs_;
  uint64_t kept_bytes_ = 0;

  // Of the call of run() in progress.
  Gpu* gpu_ = nullptr;
  Hardware* hardware_ = nullptr;
  Schedule schedule_ = Schedule::Natural;
  Deadline clock_{0};
  double stop_at_ = 0, loading_ = 0;
  uint64_t runs_before_ = 0;
};

// Whether the GPU may rightly leave memory in a state that the checker did not list.
bool may_differ(const Program& optimised, const Result& result) {
  const auto fuses = [](const Instruction& at) {
    return at.code == Opcode::Compute && at.operation.op == Op::FloatFma;
  };
  const auto is_undefined = [](const Outcome& outcome) { return outcome.text.find('?') != std::string::npos; };
  return optimised.find(fuses) || std::ranges::any_of(result.outcomes, is_undefined);
}

}  // namespace

std::unique_ptr<Experiment> prepare_program(const Preparation& preparation) {
  Result& result = preparation.result;
  const bool can_deadlock = std::ranges::any_of(result.findings, [](const Finding& finding) {
    return finding.kind == FindingKind::BarrierDivergence ||
           (finding.kind == FindingKind::NonTermination && finding.message.find("deadlock") != std::string::npos);
  });
  if (can_deadlock) throw Undecided("threads can wait for ever at a barrier, where no budget can stop them");
  const Program optimised = preparation.subject.source->as_optimised();
  if (may_differ(optimised, result)) result.outcomes_complete = false;
  return std::make_unique<ProgramExperiment>(preparation, optimised);
}

}  // namespace warpproof::runner
