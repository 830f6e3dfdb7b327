// The outputs that cover a whole run, and so are written when it ends. None keeps a result.
#pragma once

#include "cli/spool.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::cli {

class Document {
 public:
  Document() = default;
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  virtual ~Document() = default;

  // Can be called from several threads at once. `status` is the test's part in the exit status.
  virtual void add(const Result& result, int status) = 0;
  virtual void write(const Write& out) = 0;
};

// One self-contained page.
std::unique_ptr<Document> make_page(size_t expected_tests);

// SARIF 2.1.0, which code-review tools show against the source.
std::unique_ptr<Document> make_sarif_log();

// JUnit XML, which CI services show as tests. Status 1 is a failure and any other but 0 an error,
// so that `unknown` never looks like a pass.
std::unique_ptr<Document> make_junit_report();

}  // namespace warpproof::cli
