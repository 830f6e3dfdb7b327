#include "verifier/smt/alarm.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace warpproof::smt {

namespace {

struct Ringer {
  std::mutex mutex;
  std::vector<Alarm*> alarms;
  std::jthread thread{[this](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); }))
      for (Alarm* alarm : alarms)
        if (alarm->deadline.passed() && ++alarm->looks_overdue > 1) alarm->context.interrupt();
  }};
};

Ringer& ringer() {
  static Ringer one;
  return one;
}

}  // namespace

Alarm::Alarm(z3::context& busy, const Deadline& limit) : context(busy), deadline(limit) {
  const std::lock_guard guard(ringer().mutex);
  ringer().alarms.push_back(this);
}

Alarm::~Alarm() {
  const std::lock_guard guard(ringer().mutex);
  std::erase(ringer().alarms, this);
}

}  // namespace warpproof::smt
