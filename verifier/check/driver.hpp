// `check`: picks the engines for a program, and turns what they found into a verdict.
#pragma once

#include <functional>

#include "verifier/check/options.hpp"
#include "verifier/check/subject.hpp"
#include "verifier/result/result.hpp"

namespace warpproof {

// Throws InputError if the model cannot be read.
Result check(const Subject& subject, const CheckOptions& options);

// The model that `options` names, or else the one that goes with the program's language.
const cat::Model& model_for(const Program& program, const CheckOptions& options);

// Sets the verdict from the findings and from whether every execution was covered.
void conclude(Result& result, const CheckOptions& options);

// Runs the work on one file. Whatever it throws becomes that file's verdict.
Result guarded(const std::string& file, const std::function<Result()>& work);

}  // namespace warpproof
