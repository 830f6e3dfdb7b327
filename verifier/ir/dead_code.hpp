// Removes instructions and branches that make no difference to anything observable.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof {

void remove_unless(Routine& routine, const std::vector<bool>& keep);
void remove_unused(Routine& routine);
// A back-off counter decides only how long to sleep, yet would make every spin a new state.
bool remove_idle_branches(Routine& routine, const std::vector<Variable>& globals);

}  // namespace warpproof
