#include "tests/fuzz/target.hpp"
#include "verifier/cat/model.hpp"

// A built-in model can include only its like, so nothing is read from the disk.
void read_input(std::string text) { warpproof::cat::compile_model(text, "built-in fuzz.cat"); }
