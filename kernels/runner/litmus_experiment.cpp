// Runs a litmus test under the settings that the tuner proposes.
#include "kernels/runner/experiment.hpp"
#include "verifier/cuda/nvrtc.hpp"

namespace warpproof::runner {

namespace {

constexpr double seconds_when_fixed = 0.02;
constexpr uint32_t collecting_threads = 256, collecting_blocks = 8;  // for each multiprocessor

class LitmusExperiment final : public Experiment {
 public:
  LitmusExperiment(const Preparation& preparation, Experience& experience, const std::optional<Settings>& fixed)
      : program_(preparation.subject.program),
        kernel_(write_litmus_kernel(*program_, preparation.result.terminates == true, preparation.architecture)),
        product_(preparation.driver_is_older ? cuda::Product::Ptx : cuda::Product::MachineCode),
        image_(cuda::compile_harness(kernel_.source, preparation.architecture, product_)),
        tuner_(kernel_, experience, preparation.seed),
        fixed_(fixed),
        salt_(preparation.seed),
        expected_outcomes_(preparation.result.outcomes_complete ? preparation.result.outcomes.size() : 1024) {}

  void run(Gpu& gpu, double seconds, Hardware& hardware) override {
    gpu.use(image_);
    const uint64_t buffer = gpu.reserve(litmus_buffer_bytes);
    const Deadline deadline(seconds);
    do {
      Tuner::Trial trial = fixed_ ? Tuner::Trial{*fixed_, seconds_when_fixed} : tuner_.propose();
      attempt(gpu, buffer, trial, hardware);
      tuner_.learn(trial);
    } while (!deadline.passed());
    hardware.settings = show_settings(tuner_.best()->settings);
  }

  bool has_precedent() const override { return tuner_.has_precedent(); }
  std::vector<SourceFile> code() const override {
    return {{".cu", kernel_.source}, {product_ == cuda::Product::Ptx ? ".ptx" : ".cubin", image_}};
  }

 private:
  struct Known {
    size_t number = 0;
    std::optional<Outcome> outcome;  // none if the filter rejects it
  };

  void attempt(Gpu& gpu, uint64_t buffer, Tuner::Trial& trial, Hardware& hardware) {
    const Deadline clock(0);
    const uint32_t multiprocessors = gpu.facts().multiprocessors;
    const uint32_t threads = block_warps(trial.settings, kernel_) * device::warp_size;
    uint32_t& resident = resident_blocks_[threads];
    if (resident == 0) resident = gpu.resident_blocks("run", threads);
    device::LitmusLaunch launch = plan_launch(trial.settings, kernel_, {multiprocessors, resident, buffer},
                                              std::max(expected_outcomes_, known_.size()));
    const Geometry running{{launch.blocks() + launch.settings.stressors}, {threads}, {launch.grid.rank}};
    const uint32_t columns =
        std::min(launch.instances / collecting_threads, collecting_blocks * multiprocessors / launch.settings.rounds);
    const Geometry collecting{{std::max(1U, columns), launch.settings.rounds}, {collecting_threads}};
    const auto run_once = [&] {
      launch.salt = device::mix(++salt_) | 1;
      gpu.launch("run", running, bytes_of(launch));
      gpu.launch("collect", collecting, bytes_of(launch));
    };
    gpu.clear(launch.tally.address, launch.tally.bytes());
    gpu.launch("collect", collecting, bytes_of(launch));
    run_once();
    gpu.wait();
    for (int more = int(trial.seconds / clock.elapsed()); more > 0; --more) run_once();
    for (const Gpu::Count& count : gpu.read(launch.tally)) record(count, trial, hardware);
    trial.seconds = clock.elapsed();
    hardware.efforts[unsigned(Schedule::Natural)].seconds += trial.seconds;
  }

  void record(const Gpu::Count& count, Tuner::Trial& trial, Hardware& hardware) {
    hardware.efforts[unsigned(Schedule::Natural)].runs += count.runs;
    if (count.example.empty() || count.example.back()) {
      (count.example.empty() ? hardware.unlisted : hardware.abandoned) += count.runs;
      return;
    }
    const auto [entry, fresh] = known_.try_emplace(count.key, Known{known_.size()});
    auto& [number, outcome] = entry->second;
    if (const std::vector observed(count.example.begin(), count.example.end() - 1);
        fresh && program_->litmus.value().filter.holds(observed))
      outcome = litmus_outcome(*program_, observed);
    if (!outcome) {
      hardware.discarded += count.runs;
      return;
    }
    hardware.record(outcome->text, outcome->hit, Schedule::Natural, count.runs);
    trial.counts.resize(known_.size());
    trial.counts[number] = count.runs;
    if (outcome->hit) trial.hits += count.runs;
  }

  std::shared_ptr<const Program> program_;
  LitmusKernel kernel_;
  cuda::Product product_;
  std::string image_;
  Tuner tuner_;
  std::optional<Settings> fixed_;
  uint64_t salt_;
  size_t expected_outcomes_;
  std::map<uint32_t, uint32_t> resident_blocks_;  // by threads in a block
  std::map<uint64_t, Known> known_;               // by the tally's key
};

}  // namespace

std::unique_ptr<Experiment> prepare_litmus(const Preparation& preparation, Experience& experience,
                                           const std::optional<Settings>& fixed) {
  return std::make_unique<LitmusExperiment>(preparation, experience, fixed);
}

}  // namespace warpproof::runner
