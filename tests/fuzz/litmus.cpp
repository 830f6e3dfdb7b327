#include "tests/fuzz/target.hpp"
#include "verifier/litmus/reader.hpp"

void read_input(std::string text) { warpproof::litmus::read({"fuzz.litmus", std::move(text)}); }
