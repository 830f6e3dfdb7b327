#include "cli/render/junit.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

#include "cli/render/text.hpp"

namespace warpproof::cli {

namespace {

// One byte that XML does not allow would make readers reject the whole report.
std::string escaped(std::string_view text) {
  std::string xml;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const char* start = next;
    const auto code = boost::locale::utf::utf_traits<char>::decode(next, end);
    if (code == '<' || code == '>' || code == '&' || code == '"') {
      xml += fmt::format("&#{};", code);
    } else if (code > 0x10FFFF || code == 0xFFFE || code == 0xFFFF || (code < ' ' && code != '\n' && code != '\t')) {
      xml += "\uFFFD";
      if (code > 0x10FFFF) next = start + 1;
    } else {
      xml.append(start, next);
    }
  }
  return xml;
}

std::string headline(const Result& result) {
  if (result.hardware && result.hardware->contradicts_model) return "the GPU showed an outcome that the model forbids";
  for (const Finding& finding : result.findings)
    if (!finding.accepted) return finding.message;
  return result.reason.empty() ? "the verdict is " + std::string(name_of(result.verdict)) : result.reason;
}

}  // namespace

JunitCase render_junit_case(const Result& result, int status) {
  std::string xml = fmt::format(R"(    <testcase classname="warpproof" name="{0}" file="{0}" time="{1:.3f}")",
                                escaped(result.file), result.seconds);
  if (status == 0) xml += "/>\n";
  else
    xml += fmt::format(">\n      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n    </testcase>\n",
                       status == 1 ? "failure" : "error", name_of(result.verdict), escaped(headline(result)),
                       escaped(render_text(result, Palette{})));
  return {std::move(xml), status, result.seconds};
}

std::string render_junit(const std::vector<JunitCase>& cases) {
  std::string body;
  size_t failures = 0, errors = 0;
  double seconds = 0;
  for (const JunitCase& test : cases) {
    body += test.xml;
    failures += test.status == 1;
    errors += test.status > 1;
    seconds += test.seconds;
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="warpproof" tests="{}" failures="{}" errors="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     cases.size(), failures, errors, seconds, body);
}

}  // namespace warpproof::cli
