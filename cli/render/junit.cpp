#include <fmt/format.h>

#include <atomic>

#include "cli/render/documents.hpp"
#include "cli/render/escaping.hpp"
#include "cli/render/text.hpp"

namespace warpproof::cli {

namespace {

std::string headline(const Result& result) {
  if (result.hardware && result.hardware->contradicts_model) return "the GPU showed an outcome that the model forbids";
  for (const Finding& finding : result.findings)
    if (!finding.accepted) return finding.message;
  return result.reason.empty() ? "the verdict is " + std::string(name_of(result.verdict)) : result.reason;
}

std::string test_case(const Result& result, int status) {
  std::string xml = fmt::format(R"(    <testcase classname="warpproof" name="{0}" file="{0}" time="{1:.3f}")",
                                xml_escaped(result.file), result.seconds);
  if (status == 0) xml += "/>\n";
  else
    xml += fmt::format(">\n      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n    </testcase>\n",
                       status == 1 ? "failure" : "error", name_of(result.verdict), xml_escaped(headline(result)),
                       xml_escaped(render_text(result, Palette{})));
  return xml;
}

class JunitReport final : public Document {
 public:
  void add(const Result& result, int status) override {
    cases_.add(test_case(result, status), result.file);
    ++tests_;
    failures_ += status == 1;
    errors_ += status > 1;
    seconds_ += result.seconds;
  }

  void write(const Write& out) override {
    out(fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="warpproof" tests="{}" failures="{}" errors="{}" time="{:.3f}">
)",
                    tests_.load(), failures_.load(), errors_.load(), seconds_.load()));
    cases_.replay(out);
    out("  </testsuite>\n</testsuites>\n");
  }

 private:
  Spool cases_;
  std::atomic<size_t> tests_ = 0, failures_ = 0, errors_ = 0;
  std::atomic<double> seconds_ = 0;
};

}  // namespace

std::unique_ptr<Document> make_junit_report() { return std::make_unique<JunitReport>(); }

}  // namespace warpproof::cli
