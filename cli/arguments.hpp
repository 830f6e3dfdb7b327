// The options that several commands share.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/cuda/source.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace warpproof::cli {

enum class OutputFormat : uint8_t { Text, Json, Herd, Sarif, Junit };

struct Arguments {
  std::vector<std::string> paths;
  CheckOptions check;
  cuda::SourceOptions source;
  OutputFormat format = OutputFormat::Text;
  unsigned jobs = 0;  // 0: one for each core
  bool verbose = false;
  std::string html, sarif, junit;  // files to write
  int expected_status = 0;         // of a test that counts as a success
  int status = 0;                  // for the process to exit with
};

// A subcommand that takes tests, with every option for reading, checking and reporting them.
CLI::App& add_test_command(CLI::App& app, const std::string& name, const std::string& help, Arguments& arguments);
// An option that names a file to write, and refuses at once what must not or cannot be replaced.
CLI::Option* add_report_file(CLI::App& command, const std::string& name, std::string& target, const std::string& help);
void add_output_options(CLI::App& command, Arguments& arguments);

}  // namespace warpproof::cli
