#include "verifier/explain/explain.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "cli/render/dot.hpp"
#include "cli/render/svg.hpp"
#include "verifier/repair/advice.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

struct Request {
  explain::Options options;
  std::string svg, dot, repaired;

  bool writes_files() const { return !(svg + dot + repaired).empty(); }
};

// The execution that the explanation is mainly about.
std::optional<Drawing> main_drawing(const Result& result) {
  for (const Section& section : result.sections)
    if (section.witness) return draw(*result.program, *section.witness);
  for (const Finding& finding : result.findings)
    if (finding.witness) return draw(*(finding.program ? finding.program : result.program), *finding.witness);
  return std::nullopt;
}

void write_files(const Request& request, Result& result) {
  const auto drawing = main_drawing(result);
  for (const auto& [path, render] : {std::pair(request.svg, &render_svg_file), {request.dot, &render_dot}}) {
    if (path.empty()) continue;
    if (drawing) replace_file(path, render(*drawing));
    else result.notes.push_back(path + " was not written: there is no execution to draw");
  }
  if (request.repaired.empty()) return;
  const auto repair = std::ranges::find_if(
      result.sections, [](const Section& section) { return section.title.starts_with(repair::repair_title); });
  if (repair != result.sections.end() && repair->paragraphs.back().verbatim)
    replace_file(request.repaired, repair->paragraphs.back().text + "\n");
  else result.notes.push_back(request.repaired + " was not written: there is no rewritten test");
}

void refuse_unclear(const Request& request, const Arguments& arguments) {
  if (!request.writes_files()) return;
  const std::vector<std::string> files = list_tests(arguments.paths);
  if (files.size() != 1) throw InputError("--svg, --dot and --repaired take one test at a time");
  if (!request.repaired.empty() && !files[0].ends_with(".litmus"))
    throw InputError("--repaired needs a .litmus test; the repair of a program is printed against its lines");
  if (!request.repaired.empty()) require_writable(request.repaired);
  // With --outcome the rewritten test has another condition, so it must not replace the original.
  for (const std::string& path : {request.svg, request.dot, request.repaired})
    if (std::error_code absent; std::filesystem::equivalent(path, files[0], absent))
      throw InputError(path + " is the test itself; name another file");
}

}  // namespace

void add_explain(CLI::App& app, Arguments& arguments) {
  const auto request = std::make_shared<Request>();
  CLI::App& command = add_test_command(app, "explain", "Say why, draw it, and find the cheapest repair", arguments);
  const auto add = [&](const std::string& name, auto& target, const std::string& type, const std::string& help) {
    return command.add_option(name, target, help)->group("Explaining")->type_name(type)->allow_extra_args(false);
  };
  add("--outcome", request->options.outcome, "FORMULA", "Ask about this, not the test's condition: '1:r0=1; 1:r1=0'");
  add("--models", request->options.models, "A,B", "The models to compare (default sc,tso,rc11,ptx)")->delimiter(',');
  add_report_file(command, "--svg", request->svg, "Write the execution graph as SVG")->group("Explaining");
  add_report_file(command, "--dot", request->dot, "Write the execution graph for Graphviz")->group("Explaining");
  add("--repaired", request->repaired, "FILE", "Write the repaired .litmus test");
  command.add_flag("!--no-repair", request->options.repair, "Only explain")->group("Explaining");
  command.callback([&arguments, request] {
    refuse_unclear(*request, arguments);
    arguments.verbose = true;
    arguments.status = run_batch(arguments, [&](const std::string& file) {
      Result result =
          explain::explain(Subject::load(file, arguments.source), arguments.check, arguments.source, request->options);
      if (request->writes_files()) write_files(*request, result);
      return result;
    });
  });
}

}  // namespace warpproof::cli
