// The Z3 engine: asks the solver for an execution of the unfolding, checks it against the model,
// and encodes an axiom only once some answer has broken it.
#pragma once

#include "verifier/unfold/execution.hpp"

namespace warpproof::smt {

// `symmetric` says that the model treats threads alike wherever they are placed, as far as
// device-wide scopes go. A litmus test does not need that: its threads' places are compared.
std::unique_ptr<Finder> make_engine(const Task& task, Unfolding& unfolding, bool symmetric);

}  // namespace warpproof::smt
