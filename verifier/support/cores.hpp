// The tests of a run and the searches within them share one allowance of cores.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpproof {

// Cores that have no test of their own to work on.
inline std::atomic<unsigned> spare_cores{0};

// The calling thread and as many helpers as there were spare cores for. It returns the cores when it ends.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  // Takes on the cores that have become spare, and gives the crew's size.
  unsigned recruit();
  // Calls `work` once on each member, with its number; the caller's is 0. Waits for all, and rethrows
  // the first exception.
  void run(const std::function<void(unsigned member)>& work);

 private:
  void serve(const std::stop_token& stop, unsigned member, uint64_t rounds_seen);
  void take_part(unsigned member);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  const std::function<void(unsigned)>* work_ = nullptr;
  std::exception_ptr failure_;
  uint64_t rounds_ = 0;
  size_t busy_ = 0;
  std::vector<std::jthread> helpers_;
};

}  // namespace warpproof
