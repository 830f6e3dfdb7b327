// libFuzzer's entry point. A reader may refuse any text, but may not crash, hang or throw anything else.
#pragma once

#include <cstdint>
#include <string>

#include "verifier/support/errors.hpp"

void read_input(std::string text);

// NOLINTNEXTLINE(misc-definitions-in-headers): each target includes this once
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    read_input(std::string(data, data + size));
  } catch (const warpproof::InputError&) {
  } catch (const warpproof::Undecided&) {
  }
  return 0;
}
