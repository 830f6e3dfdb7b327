// Runs one job on many files in parallel, and reports each result as it comes.
#pragma once

#include <functional>

#include "cli/arguments.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

// Files as given; for a folder, the tests under it in order of name.
std::vector<std::string> list_tests(const std::vector<std::string>& paths);

// The tests of part `shard`, from 1 to `shards`. A test's part depends on its file's name alone, not
// on its folder or on the other tests.
std::vector<std::string> list_shard(const std::vector<std::string>& paths, uint64_t shard, uint64_t shards);

// Calls `work` with 0 to count-1, on `jobs` threads or on every core. Cores left without work help the searches.
void in_parallel(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

// Returns the gravest exit status.
int run_batch(const Arguments& arguments, const std::function<Result(const std::string& file)>& job);

// Set by the SIGTERM handler, so that a job scheduler can tell a run that it ended from a whole one.
inline std::atomic<bool> terminated{false};

// Runs a command, and turns what it throws into a message and a status.
int exit_status_of(const std::function<int()>& command);

}  // namespace warpproof::cli
