// Terms as Z3 expressions. One-bit terms are Booleans; floats are their encodings.
#pragma once

#include <z3++.h>

#include "verifier/semantics/terms.hpp"

namespace warpproof::smt {

// The meaning of one operation, on operands that are already translated.
z3::expr translate(Operation operation, const z3::expr& a, const z3::expr& b, const z3::expr& c);
z3::expr literal(z3::context& context, Value value);
z3::expr declare(z3::context& context, const std::string& name, unsigned width);
uint64_t read(const z3::model& model, const z3::expr& expression);

}  // namespace warpproof::smt
