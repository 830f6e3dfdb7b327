// Z3 signals its time-out once, and forgets it if it comes between two stages of a query. The query
// then runs without limit. While an Alarm lives, a query that is overdue is interrupted again and again.
#pragma once

#include <z3++.h>

#include "verifier/support/deadline.hpp"

namespace warpproof::smt {

struct Alarm {
  Alarm(z3::context& busy, const Deadline& limit);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  z3::context& context;
  const Deadline& deadline;
  unsigned looks_overdue = 0;
};

}  // namespace warpproof::smt
