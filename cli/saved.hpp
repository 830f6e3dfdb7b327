// Files of saved results: a line of JSON for each snapshot of a test, only ever appended.
#pragma once

#include <fstream>

#include "cli/spool.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

// One result for each test and kind of GPU, in order of the tests' names. Of one campaign's
// snapshots the last counts, and different campaigns add up.
class MergedResults {
 public:
  // Throws InputError.
  explicit MergedResults(const std::vector<std::string>& paths);

  size_t size() const { return tests_.size(); }
  const std::string& file(size_t index) const { return tests_[index].file; }
  Result read(size_t index) const;
  // Whether another kind of GPU has run the same test.
  bool has_rival(size_t index) const { return tests_[index].has_rival; }

 private:
  struct Test {
    std::string file;
    std::vector<size_t> records{};  // one for each campaign, the longest first
    bool has_rival = false;
  };

  Spool records_;
  std::vector<Test> tests_;
};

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
