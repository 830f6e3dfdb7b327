#include "verifier/enumerate/sharing.hpp"

#include <boost/unordered/unordered_flat_set.hpp>
#include <optional>

#include "verifier/support/cores.hpp"
#include "verifier/support/hash.hpp"

namespace warpproof {

namespace {
constexpr uint64_t steps_alone = 5'000, no_more_branches = 1ULL << 63;
}

Outcomes list_on_spare_cores(const Lister& own, const std::function<Lister()>& make_helper) {
  std::optional<uint64_t> first_left;
  Outcomes found = own({[&](uint64_t branch, uint64_t steps) {
    if (!first_left && steps > steps_alone && spare_cores > 0) first_left = branch;
    return !first_left;
  }});
  if (!first_left) return found;

  Crew crew;
  const unsigned members = crew.recruit();
  std::vector<Lister> listers{own};
  while (listers.size() < members) listers.push_back(make_helper());
  std::vector<Outcomes> parts(members);
  std::atomic<uint64_t> unclaimed = *first_left;
  crew.run([&](unsigned member) {
    // A lister that claims a branch and never comes to it has pruned it.
    std::optional<uint64_t> claimed;
    const auto takes = [&](uint64_t branch, uint64_t /*steps*/) {
      while (claimed < branch) claimed = unclaimed++;
      return claimed == branch;
    };
    try {
      parts[member] = listers[member]({takes, members});
    } catch (...) {
      unclaimed = no_more_branches;
      throw;
    }
  });
  boost::unordered_flat_set<Fingerprint> seen;
  for (const std::vector<uint64_t>& outcome : found) seen.insert(fingerprint_all(outcome));
  for (Outcomes& part : parts)
    for (std::vector<uint64_t>& outcome : part)
      if (seen.insert(fingerprint_all(outcome)).second) found.push_back(std::move(outcome));
  return found;
}

}  // namespace warpproof
