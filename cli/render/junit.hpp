// Results as JUnit XML, which CI services show as tests.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

struct JunitCase {
  std::string xml;
  int status = 0;
  double seconds = 0;
};

// Exit status 1 is a failure and any other but 0 an error, so that `unknown` never looks like a pass.
JunitCase render_junit_case(const Result& result, int status);
std::string render_junit(const std::vector<JunitCase>& cases);

}  // namespace warpproof::cli
