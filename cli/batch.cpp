#include "cli/batch.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <mutex>
#include <thread>

#include "cli/reporter.hpp"
#include "verifier/check/driver.hpp"
#include "verifier/support/cores.hpp"
#include "verifier/support/hash.hpp"
#include "verifier/support/resources.hpp"

namespace warpproof::cli {

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Job = std::function<Result(const std::string& file)>;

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

class Batch {
 public:
  Batch(const Arguments& arguments, const Job& job)
      : arguments_(arguments), job_(job), files_(list_tests(arguments.paths)), reporter_(arguments, files_.size()) {}

  int run() {
    const std::jthread watchdog([this](const std::stop_token& stop) { watch(stop); });
    const bool alone = files_.size() == 1 || cores(arguments_.jobs) == 1;
    in_parallel(files_.size(), arguments_.jobs, [&](size_t index) { attempt(index, alone); });
    for (size_t index = 0; index < files_.size(); ++index)
      if (!reported_[index]) attempt(index, true);
    const std::lock_guard guard(mutex_);
    finished_ = true;
    return reporter_.finish();
  }

 private:
  // The cap is on the whole process. A verdict must not depend on what ran beside it, so a test
  // that runs out of memory in company waits to run alone.
  void attempt(size_t index, bool alone) {
    const Result result = guarded(files_[index], [&] {
      if (interrupted) throw Exhausted("interrupted");
      return job_(files_[index]);
    });
    const bool starved =
        result.verdict == Verdict::Unknown && result.reason.find("memory ran out") != std::string::npos;
    if (starved || result.seconds > 0.5) malloc_trim(0);
    if (starved && !alone) return;
    const std::lock_guard guard(mutex_);
    reporter_.add(result);
    reported_[index] = true;
  }

  // NVRTC and Z3 do not notice an interruption. This ends the process without them.
  void watch(const std::stop_token& stop) {
    constexpr unsigned ticks_of_grace = 10;
    constexpr uint64_t headroom = 512 << 20;
    std::unique_lock lock(mutex_);
    std::condition_variable_any never;
    for (unsigned ticks = 0; !never.wait_for(lock, stop, 100ms, [&] { return stop.stop_requested(); }) && !finished_;) {
      if (interrupted && ++ticks > ticks_of_grace) abandon("interrupted");
      if (const uint64_t held = resident_bytes();
          held > headroom && (held - headroom) / 2 > arguments_.check.memory_bytes)
        abandon("memory ran out (see --memory), and the run was ended");
    }
  }

  [[noreturn]] void abandon(const std::string& reason) {
    std::_Exit(exit_status_of([&] {
      for (size_t index = 0; index < files_.size(); ++index)
        if (!reported_[index]) reporter_.add({.file = files_[index], .reason = reason});
      return reporter_.finish();
    }));
  }

  const Arguments& arguments_;
  const Job& job_;
  std::vector<std::string> files_;
  std::mutex mutex_;  // for all that follows
  Reporter reporter_;
  std::vector<bool> reported_ = std::vector<bool>(files_.size());
  bool finished_ = false;
};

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

void in_parallel(size_t count, unsigned jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto worker = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
    ++spare_cores;
  };
  const size_t workers = std::clamp<size_t>(count, 1, cores(jobs));
  spare_cores = cores(jobs) - workers;
  std::vector<std::jthread> others;
  for (size_t i = 1; i < workers; ++i) others.emplace_back(worker);
  worker();
  others.clear();
  --spare_cores;
}

int run_batch(const Arguments& arguments, const Job& job) { return Batch(arguments, job).run(); }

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
