// Runs one job on many files in parallel, and reports each result as it comes.
#pragma once

#include <functional>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "cli/arguments.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

// Files as given; for a folder, the tests under it in order of name.
std::vector<std::string> list_tests(const std::vector<std::string>& paths);

// The tests of part `shard`, from 1 to `shards`. A test's part depends on its file's name alone, not
// on its folder or on the other tests.
std::vector<std::string> list_shard(const std::vector<std::string>& paths, uint64_t shard, uint64_t shards);

// Sees that each of a command's tests is reported once, however the work on it ends.
class Batch {
 public:
  struct Ending {
    std::function<void(size_t index, const std::string& reason)> give_up;  // reports a test that did not finish
    std::function<int()> finish;                                           // returns the exit status
  };

  Batch(const Arguments& arguments, size_t count, Ending ending);

  // Calls `work` with each test's index, on `jobs` threads or on every core. Cores left without
  // work help the searches.
  void for_each(unsigned jobs, const std::function<void(size_t index)>& work);
  // Whether to drop this result, since `work` will be called for its test again.
  bool postpones(size_t index, const Result& result);
  // Calls `report`, perhaps beside those of other tests, unless the run is being ended.
  void deliver(size_t index, const std::function<void()>& report);
  int finish();

 private:
  void watch(const std::stop_token& stop);
  void abandon(const std::string& reason);

  enum class Stage : uint8_t { Waiting, Postponed, Reported };

  uint64_t memory_bytes_;
  Ending ending_;
  std::vector<std::atomic<Stage>> stages_;
  bool alone_ = true, finished_ = false;
  std::shared_mutex ending_mutex_;
  std::jthread watchdog_;
};

// As guarded(), but does not start after Ctrl-C.
Result attempt(const std::string& file, const std::function<Result()>& work);

// Returns the gravest exit status.
int run_batch(const Arguments& arguments, const std::function<Result(const std::string& file)>& job);

// Set by the SIGTERM handler, so that a job scheduler can tell a run that it ended from a whole one.
inline std::atomic<bool> terminated{false};

// Runs a command, and turns what it throws into a message and a status.
int exit_status_of(const std::function<int()>& command);

}  // namespace warpproof::cli
