// Shares a long enumeration among the spare cores, branch by branch.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace warpproof {

using Outcomes = std::vector<std::vector<uint64_t>>;

struct Share {
  // Asked about each branch, in rising order of number, with the lister's steps so far.
  std::function<bool(uint64_t branch, uint64_t steps)> takes;
  unsigned listers = 1;
};
using Lister = std::function<Outcomes(const Share&)>;

// `make_helper` gives a lister that can run beside `own`. Returns each outcome once.
Outcomes list_on_spare_cores(const Lister& own, const std::function<Lister()>& make_helper);

}  // namespace warpproof
