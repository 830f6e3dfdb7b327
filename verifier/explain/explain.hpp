// `explain`: checks a test, then adds sections that say why, and what to change.
#pragma once

#include "verifier/check/driver.hpp"

namespace warpproof::explain {

struct Options {
  std::string outcome;  // instead of the test's condition
  std::vector<std::string> models{"sc", "tso", "rc11", "ptx"};
  bool repair = true;
};

Result explain(Subject subject, const CheckOptions& checking, const cuda::SourceOptions& reading,
               const Options& options);

}  // namespace warpproof::explain
