#include "cli/batch.hpp"

#include <filesystem>
#include <mutex>
#include <thread>

#include "cli/reporter.hpp"
#include "verifier/check/driver.hpp"

namespace warpproof::cli {

namespace fs = std::filesystem;

std::vector<std::string> list_tests(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;
    if (!fs::is_directory(path, unreadable)) {
      files.push_back(path);
      continue;
    }
    const auto first = std::ssize(files);
    for (const auto& entry : fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied))
      if (is_test_file(entry.path().native()) && !entry.is_directory(unreadable)) files.push_back(entry.path());
    if (std::ssize(files) == first) throw InputError(path + ": this folder holds no .cu, .ptx or .litmus file");
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

void in_parallel(size_t count, unsigned jobs, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto worker = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < std::min<size_t>(count, jobs ? jobs : std::thread::hardware_concurrency()); ++i)
    others.emplace_back(worker);
  worker();
}

int run_batch(const Arguments& arguments, const std::function<Result(const std::string& file)>& job) {
  const std::vector<std::string> files = list_tests(arguments.paths);
  Reporter reporter(arguments, files.size());
  std::mutex reporting;
  in_parallel(files.size(), arguments.jobs, [&](size_t index) {
    const Result result = guarded(files[index], [&] {
      if (interrupted) throw Exhausted("interrupted");
      return job(files[index]);
    });
    const std::lock_guard guard(reporting);
    reporter.add(result);
  });
  return reporter.finish();
}

}  // namespace warpproof::cli
