// Lists the executions of a small unfolding directly: a source for each read, then the orders.
// With no solver to start, a litmus test takes microseconds.
#pragma once

#include "verifier/unfold/execution.hpp"

namespace warpproof {

// Its searches throw Undecided after `budget` steps without a new outcome, and where values may come from thin air.
std::unique_ptr<Finder> make_enumerator(const Task& task, Unfolding& unfolding, uint64_t budget);

}  // namespace warpproof
