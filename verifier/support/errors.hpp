// The three ways in which work on one test ends early. Each maps to a verdict.
#pragma once

#include <stdexcept>
#include <string>

namespace warpproof {

// The user's input is wrong: verdict `error`.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
  InputError(const std::string& file, unsigned line, const std::string& cause)
      : std::runtime_error(file + ":" + std::to_string(line) + ": " + cause) {}
};

// The input is valid but beyond this engine, or beyond a limit: verdict `unknown`.
struct Undecided : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Time or memory ran out, so trying another engine is pointless.
struct Exhausted : Undecided {
  using Undecided::Undecided;
};

}  // namespace warpproof
