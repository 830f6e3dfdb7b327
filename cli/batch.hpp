// Runs one job on many files in parallel, and reports each result as it comes.
#pragma once

#include <functional>

#include "cli/arguments.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

// Files as given; for a folder, the tests under it in order of name.
std::vector<std::string> list_tests(const std::vector<std::string>& paths);

// Calls `work` with 0 to count-1, on `jobs` threads or on every core.
void in_parallel(size_t count, unsigned jobs, const std::function<void(size_t)>& work);

// Returns the gravest exit status.
int run_batch(const Arguments& arguments, const std::function<Result(const std::string& file)>& job);

}  // namespace warpproof::cli
