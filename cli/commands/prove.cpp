#include "verifier/prove/prove.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "cli/batch.hpp"
#include "cli/commands/commands.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cli {

namespace {

namespace fs = std::filesystem;

void prepare_folder(const std::string& folder, const std::vector<std::string>& paths) {
  std::set<std::string> names;
  for (const std::string& file : list_tests(paths))
    if (!names.insert(fs::path(file).stem()).second)
      throw InputError(file + ": another test has this name, and their certificates would overwrite each other");
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem) throw InputError(folder + ": " + problem.message());
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  return text;
}

// The obligations of an earlier proof of the file go, so that none passes for part of this one.
void write_certificate(const std::string& folder, const std::vector<prove::Script>& scripts, Result& result) {
  const std::string prefix = fs::path(folder) / fs::path(result.file).stem();
  const auto path = [&](size_t index) { return fmt::format("{}.{:03}.smt2", prefix, index + 1); };
  for (size_t index = 0; index < scripts.size(); ++index)
    replace_file(path(index),
                 fmt::format("; {}\n; {}\n; The obligation holds if this is unsat.\n{}", on_one_line(result.file),
                             on_one_line(scripts[index].title), scripts[index].text));
  for (size_t index = scripts.size(); fs::remove(path(index));) ++index;
  if (!scripts.empty())
    result.notes.push_back(fmt::format("the proof's {} obligations are in {}.*.smt2", scripts.size(), prefix));
}

}  // namespace

void add_prove(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_test_command(app, "prove", "Prove the kernel's claims for any number of threads and blocks", arguments);
  const auto folder = std::make_shared<std::string>();
  command.add_option("--certificate", *folder, "Write a proof's obligations there, as SMT-LIB")->type_name("DIR");
  command.callback([&arguments, folder] {
    if (!folder->empty()) prepare_folder(*folder, arguments.paths);
    arguments.status = run_batch(arguments, [&](const std::string& file) {
      std::vector<prove::Script> scripts;
      Result result =
          prove::prove(Subject::load(file, arguments.source), arguments.check, folder->empty() ? nullptr : &scripts);
      if (!folder->empty()) write_certificate(*folder, scripts, result);
      return result;
    });
  });
}

}  // namespace warpproof::cli
