// Colours for a terminal, and text made safe to print on one.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

namespace warpproof::cli {

// Control characters in a file or its name must not drive the terminal.
inline std::string printable(std::string_view text) {
  std::string shown(text);
  for (char& c : shown)
    if (c == '\t') c = ' ';
    else if ((static_cast<unsigned char>(c) < ' ' && c != '\n') || c == '\x7f') c = '?';
  return shown;
}

struct Palette {
  enum Colour : uint8_t { Bold = 1, Red = 31, Green = 32, Yellow = 33, Blue = 34 };
  bool enabled = false;

  static Palette for_output() {
    const char* refused = std::getenv("NO_COLOR");
    return {isatty(STDOUT_FILENO) && !(refused && *refused)};
  }
  std::string operator()(Colour colour, std::string_view text) const {
    return enabled ? "\033[1;" + std::to_string(colour) + "m" + printable(text) + "\033[0m" : printable(text);
  }
};

}  // namespace warpproof::cli
