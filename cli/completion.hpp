// Completion scripts for shells, written from the command line's own description.
#pragma once

#include <string>
#include <vector>

namespace warpproof::cli {

struct OptionHelp {
  std::vector<std::string> names;  // with their dashes
  std::string description;
  bool takes_value = false;
  std::string choices{};  // separated by spaces
  bool takes_file = false;
};

struct CommandHelp {
  std::string name, description;
  std::vector<OptionHelp> options{};
};

// `shell` is bash, zsh or fish.
std::string render_completion(const std::string& shell, const std::vector<CommandHelp>& commands);

}  // namespace warpproof::cli
