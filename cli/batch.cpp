#include "cli/batch.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <future>

#include "cli/reporter.hpp"
#include "verifier/check/driver.hpp"
#include "verifier/cuda/compiler.hpp"
#include "verifier/support/cores.hpp"
#include "verifier/support/hash.hpp"
#include "verifier/support/resources.hpp"

namespace warpproof::cli {

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Hidden names are passed over: among them are editors' lock files and the ._ files of macOS.
void list_folder(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code problem, unknown;
  for (const auto& entry : fs::directory_iterator(folder, problem)) {
    if (entry.path().filename().native().starts_with('.')) continue;
    if (!entry.is_directory(unknown)) {
      if (is_test_file(entry.path().native())) files.push_back(entry.path());
    } else if (!entry.is_symlink(unknown)) {
      list_folder(entry.path(), files);
    }
  }
  if (problem) throw InputError(folder.native() + ": cannot read: " + problem.message());
}

unsigned cores(unsigned jobs) { return jobs ? jobs : std::thread::hardware_concurrency(); }

void in_parallel(size_t count, unsigned threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto worker = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
    ++spare_cores;
  };
  const size_t workers = std::clamp<size_t>(count, 1, threads);
  spare_cores = threads - workers;
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < workers; ++i) others.push_back(std::async(std::launch::async, worker));
  worker();
  for (std::future<void>& other : others) other.get();
  --spare_cores;
}

}  // namespace

std::vector<std::string> list_tests(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;
    if (!fs::is_directory(path, unreadable)) {
      files.push_back(path);
      continue;
    }
    const auto first = std::ssize(files);
    list_folder(path, files);
    if (std::ssize(files) == first) throw InputError(path + ": this folder holds no .cu, .ptx or .litmus file");
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

std::vector<std::string> list_shard(const std::vector<std::string>& paths, uint64_t shard, uint64_t shards) {
  std::vector<std::string> files = list_tests(paths);
  std::erase_if(files, [&](std::string_view file) {
    return fingerprint_all(file.substr(file.rfind('/') + 1)).low % shards != shard - 1;
  });
  return files;
}

Batch::Batch(const Arguments& arguments, size_t count, Ending ending)
    : memory_bytes_(arguments.check.memory_bytes),
      ending_(std::move(ending)),
      stages_(count),
      watchdog_([this](const std::stop_token& stop) { watch(stop); }) {
  cuda::compile_in_workers(arguments.check.timeout, memory_bytes_);
}

void Batch::for_each(unsigned jobs, const std::function<void(size_t)>& work) {
  alone_ = stages_.size() == 1 || cores(jobs) == 1;
  in_parallel(stages_.size(), cores(jobs), work);
  alone_ = true;
  for (size_t index = 0; index < stages_.size(); ++index)
    if (stages_[index] == Stage::Postponed) work(index);
}

// The cap is on the whole process. A verdict must not depend on what ran beside it, so a test
// that runs out of memory in company waits to run alone.
bool Batch::postpones(size_t index, const Result& result) {
  const bool starved = result.verdict == Verdict::Unknown && result.reason.find("memory ran out") != std::string::npos;
  if (starved || result.seconds > 0.5) malloc_trim(0);
  if (starved && !alone_) stages_[index] = Stage::Postponed;
  return starved && !alone_;
}

void Batch::deliver(size_t index, const std::function<void()>& report) {
  const std::shared_lock lock(ending_mutex_);
  report();
  stages_[index] = Stage::Reported;
}

int Batch::finish() {
  const std::lock_guard lock(ending_mutex_);
  finished_ = true;
  return ending_.finish();
}

// Z3 and the GPU's driver do not notice an interruption. This ends the process without them.
void Batch::watch(const std::stop_token& stop) {
  constexpr unsigned ticks_of_grace = 5;
  constexpr uint64_t headroom = 512 << 20;
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any never;
  for (unsigned ticks = 0; !never.wait_for(lock, stop, 100ms, [&] { return stop.stop_requested(); });) {
    if (interrupted && ++ticks > ticks_of_grace) abandon("interrupted");
    if (const uint64_t held = resident_bytes(); held > headroom && (held - headroom) / 2 > memory_bytes_)
      abandon("memory ran out (see --memory), and the run was ended");
  }
}

void Batch::abandon(const std::string& reason) {
  const std::lock_guard lock(ending_mutex_);
  if (finished_) return;
  interrupted = true;
  std::_Exit(exit_status_of([&] {
    for (size_t index = 0; index < stages_.size(); ++index)
      if (stages_[index] != Stage::Reported) ending_.give_up(index, reason);
    return ending_.finish();
  }));
}

Result attempt(const std::string& file, const std::function<Result()>& work) {
  return guarded(file, [&] { return interrupted ? throw Exhausted("interrupted") : work(); });
}

int run_batch(const Arguments& arguments, const std::function<Result(const std::string&)>& job) {
  const std::vector<std::string> files = list_tests(arguments.paths);
  Reporter reporter(arguments, files.size());
  const auto give_up = [&](size_t index, const std::string& reason) {
    reporter.add({.file = files[index], .reason = reason});
  };
  Batch batch(arguments, files.size(), {give_up, [&] { return reporter.finish(); }});
  batch.for_each(arguments.jobs, [&](size_t index) {
    const Result result = attempt(files[index], [&] { return job(files[index]); });
    if (!batch.postpones(index, result)) batch.deliver(index, [&] { reporter.add(result); });
  });
  return batch.finish();
}

int exit_status_of(const std::function<int()>& command) {
  int status = 4;
  try {
    status = command();
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw InputError("cannot write the results to the output");
  } catch (const InputError& error) {
    fmt::print(stderr, "warpproof: {}\n", printable(error.what()));
    status = 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "warpproof: internal error: {}\n", printable(error.what()));
  }
  return terminated ? 128 + SIGTERM : status;
}

}  // namespace warpproof::cli
