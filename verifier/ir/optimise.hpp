// Shrinks debug-build code without touching any access that another thread could see.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof {

void optimise(Routine& routine, const std::vector<Variable>& globals = {});

}  // namespace warpproof
