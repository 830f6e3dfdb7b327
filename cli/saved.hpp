// Files of saved results: a line of JSON for each snapshot of a test, only ever appended.
#pragma once

#include <fstream>

#include "verifier/result/result.hpp"

namespace warpproof::cli {

// One result for each test and kind of GPU, in order of the tests' names. Of one campaign's
// snapshots the last counts, and different campaigns add up. Throws InputError.
std::vector<Result> merge_saved(const std::vector<std::string>& paths);

class SavedRuns {
 public:
  // Reads the file if it exists. Throws InputError if it holds anything else, or cannot be written.
  explicit SavedRuns(const std::string& path);

  // The last runs of the same test on the same kind of GPU.
  std::optional<Hardware> find(const Hardware& wanted) const;
  // Returns false if the line could not be written.
  bool append(const Result& result);

 private:
  std::map<std::pair<std::string, std::string>, Hardware> earlier_;
  std::ofstream file_;
};

}  // namespace warpproof::cli
