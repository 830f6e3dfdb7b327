#include "verifier/support/cores.hpp"

#include <utility>

namespace warpproof {

Crew::~Crew() {
  const size_t borrowed = helpers_.size();
  helpers_.clear();
  if (borrowed > 0) spare_cores += borrowed;
}

unsigned Crew::recruit() {
  for (unsigned taken = spare_cores > 0 ? spare_cores.exchange(0) : 0; taken > 0; --taken)
    helpers_.emplace_back([this, member = helpers_.size() + 1, rounds = rounds_](const std::stop_token& stop) {
      serve(stop, member, rounds);
    });
  return helpers_.size() + 1;
}

void Crew::run(const std::function<void(unsigned)>& work) {
  {
    const std::lock_guard guard(mutex_);
    work_ = &work;
    busy_ = helpers_.size() + 1;
    ++rounds_;
  }
  changed_.notify_all();
  take_part(0);
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return busy_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Crew::serve(const std::stop_token& stop, unsigned member, uint64_t rounds_seen) {
  for (;; ++rounds_seen) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return rounds_ > rounds_seen; })) return;
    lock.unlock();
    take_part(member);
  }
}

void Crew::take_part(unsigned member) {
  std::exception_ptr failure;
  try {
    (*work_)(member);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard guard(mutex_);
  if (!failure_) failure_ = failure;
  if (--busy_ == 0) changed_.notify_all();
}

}  // namespace warpproof
