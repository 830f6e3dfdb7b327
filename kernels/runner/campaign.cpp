#include "kernels/runner/campaign.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "verifier/cuda/compiler.hpp"
#include "verifier/support/files.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof::runner {

namespace {

constexpr double default_suite_seconds = 1.5, default_litmus_seconds = 0.2, default_program_seconds = 1;
// Every test gets one pass, and the later passes go to those with an appetite.
constexpr int passes = 5;
constexpr double max_unsaved_seconds = 2;
constexpr size_t max_waiting = 256, max_active = 1024;
constexpr unsigned architecture_without_gpu = 90;

struct Entry {
  size_t test = 0;
  Result result;
  std::unique_ptr<Experiment> experiment;
  double share = 0;  // of the time
};

const cuda::Compiler& nvrtc() {
  static const cuda::Compiler found = cuda::find_nvrtc();
  return found;
}

void emit(const std::string& folder, std::string name, const Experiment& experiment) {
  std::ranges::replace(name, '/', '_');
  for (const SourceFile& code : experiment.code()) replace_file(folder + "/" + name + code.path, code.text);
}

}  // namespace

unsigned appetite(const Result& result) {
  // Until then the tuner knows too little to help similar tests.
  constexpr uint64_t enough_hits = 1000;
  const Hardware& hardware = result.hardware.value();
  if (hardware.hits == 0 && std::ranges::any_of(result.outcomes, &Outcome::hit)) return 4;
  return !result.program->litmus || hardware.hits < enough_hits ||
         std::ranges::count(result.outcomes, 0U, &Outcome::seen);
}

class Campaign::Station {
 public:
  Station(int ordinal, const Hooks& hooks) : gpu(ordinal), hooks_(hooks), thread_([this] { work(); }) {}
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  ~Station() { close(); }

  Gpu gpu;
  Experience experience;

  void push(Entry entry) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_.size() < max_waiting; });
    waiting_.push_back(std::move(entry));
    changed_.notify_all();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::optional<Entry> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
    if (waiting_.empty()) return std::nullopt;
    Entry entry = std::move(waiting_.front());
    waiting_.pop_front();
    changed_.notify_all();
    return entry;
  }

  void work() {
    while (std::optional<Entry> entry = pop()) {
      seconds_left_ += entry->share;
      spend(*entry, entry->share / passes);
      active_.push_back(std::move(*entry));
      retire();
      if (active_.size() == max_active) finish_active();
    }
    finish_active();
  }

  void finish_active() {
    for (int left = passes - 1; left > 0 && seconds_left_ > 0; --left) {
      const double seconds = seconds_left_ / left;
      const auto weight = [](const Entry& entry) {
        const unsigned wanted = std::max(1U, appetite(entry.result));
        return wanted > 1 && entry.experiment->has_precedent() ? 3 * wanted : wanted;
      };
      std::vector<double> weights(active_.size());
      std::ranges::transform(active_, weights.begin(), weight);
      const double total = std::reduce(weights.begin(), weights.end());
      for (size_t i = 0; i < active_.size(); ++i) {
        spend(active_[i], seconds * weights[i] / total);
        if (left == 1) end(active_[i]);
      }
      retire();
    }
    for (Entry& entry : active_) end(entry);
    active_.clear();
  }

  // A test with nothing left to show goes on only while no other wants the time.
  void retire() {
    const auto hungry = [](const Entry& entry) { return entry.experiment && appetite(entry.result) > 0; };
    if (std::ranges::any_of(active_, hungry))
      for (Entry& entry : active_)
        if (!hungry(entry)) end(entry);
    std::erase_if(active_, [](const Entry& entry) { return !entry.experiment; });
  }

  void spend(Entry& entry, double seconds) {
    Hardware& hardware = entry.result.hardware.value();
    const double before = hardware.seconds;
    bool stopped = false;
    for (double left = seconds; !stopped && !interrupted && left > 0; left -= max_unsaved_seconds) {
      stopped = !try_running(entry, std::min(left, max_unsaved_seconds));
      cross_check(entry.result);
      if (!stopped) hooks_.progressed(entry.test, entry.result);
    }
    seconds_left_ -= hardware.seconds - before;
    if (stopped) end(entry);
  }

  bool try_running(Entry& entry, double seconds) {
    Hardware& hardware = entry.result.hardware.value();
    try {
      entry.experiment->run(gpu, seconds, hardware);
      return true;
    } catch (const Undecided& obstacle) {
      if (!interrupted) (hardware.runs ? hardware.fault : hardware.skipped) = obstacle.what();
    } catch (const std::exception& fault) {
      hardware.fault = fault.what();
    }
    return false;
  }

  void end(Entry& entry) const {
    if (!std::exchange(entry.experiment, nullptr)) return;
    Hardware& hardware = entry.result.hardware.value();
    hardware.finished = !interrupted && hardware.fault.empty();
    if (interrupted && hardware.runs == 0) hardware.skipped = "interrupted";
    hooks_.ended(entry.test, entry.result);
  }

  const Hooks& hooks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> waiting_;
  bool closed_ = false;
  std::vector<Entry> active_;
  double seconds_left_ = 0;
  std::jthread thread_;
};

Campaign::Campaign(RunOptions options, size_t tests, Hooks hooks)
    : options_(std::move(options)), tests_(tests), hooks_(std::move(hooks)) {
  try {
    open_gpus();
  } catch (const GpuFault& missing) {
    if (!options_.gpus.empty()) throw InputError(fmt::format("--gpu: {}; see `warpproof doctor`", missing.what()));
    no_gpu_ = missing.what();
  }
}

Campaign::~Campaign() {
  for (const auto& station : stations_) station->close();
}

void Campaign::open_gpus() {
  const bool all = std::ranges::count(options_.gpus, "all");
  std::set<int> ordinals;
  if (!all)
    for (const std::string& ordinal : options_.gpus) ordinals.insert(std::stoi(ordinal));
  if (ordinals.empty()) ordinals = {0};
  for (const int ordinal : ordinals) stations_.push_back(std::make_unique<Station>(ordinal, hooks_));
  for (int ordinal = 1; all && ordinal < stations_[0]->gpu.facts().devices; ++ordinal)
    stations_.push_back(std::make_unique<Station>(ordinal, hooks_));
}

void Campaign::resume(const Gpu& gpu, Hardware& hardware) const {
  hardware.device = gpu.description();
  hardware.driver = "driver for " + gpu.driver();
  hardware.compiler = fmt::format("NVRTC {}.{}", nvrtc().major, nvrtc().minor);
  hardware.campaign = fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  if (auto earlier = hooks_.earlier_runs(hardware)) hardware = std::move(*earlier);
  hardware.fault.clear();
}

void Campaign::add(size_t test, const Subject& subject, const CheckOptions& options, Result result,
                   const std::string& fingerprint) {
  Station* station = stations_.empty() ? nullptr : stations_[added_++ % stations_.size()].get();
  Hardware& hardware =
      result.hardware.emplace(Hardware{.skipped = no_gpu_, .test = fingerprint, .seed = options_.seed});
  std::unique_ptr<Experiment> experiment;
  try {
    if (station) resume(station->gpu, hardware);
    // Also for a program that is finished, since preparing settles the names of its outcomes.
    if (station ? !hardware.finished || subject.source : !options_.emit.empty()) {
      static Experience unused;
      const Preparation preparation{
          subject,
          options,
          result,
          station ? unsigned(station->gpu.facts().architecture) : architecture_without_gpu,
          device::mix(hardware.seed + hardware.efforts[0].runs) + fingerprint_all(fingerprint).low,
          station && station->gpu.facts().driver_version / 1000 < nvrtc().major};
      experiment = subject.source
                       ? prepare_program(preparation)
                       : prepare_litmus(preparation, station ? station->experience : unused, options_.settings);
    }
  } catch (const Undecided& obstacle) {
    hardware.skipped = obstacle.what();
  } catch (const InputError& failure) {
    hardware.skipped = std::string("it could not be compiled for the GPU: ") + failure.what();
  }
  if (experiment && !options_.emit.empty()) emit(options_.emit, subject.file, *experiment);
  cross_check(result);
  if (!station || !experiment || hardware.finished) return hooks_.ended(test, result);
  const double tests = std::max(1.0, double(tests_) / double(stations_.size()));
  const double usual = subject.source ? default_program_seconds : default_litmus_seconds;
  const double share = options_.seconds > 0 ? options_.seconds / tests : usual + default_suite_seconds / tests;
  const double remaining = std::max(share / passes, share - hardware.seconds);
  station->push({test, std::move(result), std::move(experiment), remaining});
}

}  // namespace warpproof::runner
