#include "cli/completion.hpp"

#include <fmt/ranges.h>

namespace warpproof::cli {

namespace {

std::string for_bash(const std::vector<CommandHelp>& commands) {
  std::string names, values, options;
  for (const CommandHelp& command : commands) {
    names += command.name + " ";
    std::string all;
    for (const OptionHelp& option : command.options)
      for (const std::string& name : option.names) {
        all += " " + name;
        if (!option.choices.empty())
          values += fmt::format("      {}:{}) words='{}' ;;\n", command.name, name, option.choices);
      }
    options += fmt::format("      {}) words='{}' ;;\n", command.name, all.substr(1));
  }
  // With no word to offer, the shell completes file names.
  return fmt::format(R"(_warpproof() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}} in
{}      completion:completion) words='bash zsh fish' ;;
    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _warpproof warpproof
)",
                     names, options, values);
}

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + "'";
}

std::string for_fish(const std::vector<CommandHelp>& commands) {
  std::string script;
  for (const CommandHelp& command : commands) {
    script += fmt::format("complete -c warpproof -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
                          fish_quoted(command.description));
    for (const OptionHelp& option : command.options) {
      script += fmt::format("complete -c warpproof -n '__fish_seen_subcommand_from {}'", command.name);
      for (const std::string& name : option.names)
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (option.takes_value) script += option.takes_file ? " -r" : " -x";
      if (!option.choices.empty()) script += " -a " + fish_quoted(option.choices);
      script += " -d " + fish_quoted(option.description) + "\n";
    }
  }
  return script;
}

}  // namespace

std::string render_completion(const std::string& shell, const std::vector<CommandHelp>& commands) {
  if (shell == "fish") return for_fish(commands);
  return (shell == "zsh" ? "autoload -Uz bashcompinit && bashcompinit\n" : "") + for_bash(commands);
}

}  // namespace warpproof::cli
