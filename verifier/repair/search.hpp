// The cheapest changes that remove a fault, and the orderings that can go without causing one.
// Every answer is checked, by running the checker on the changed program.
#pragma once

#include "verifier/check/options.hpp"
#include "verifier/repair/changes.hpp"
#include "verifier/result/result.hpp"

namespace warpproof::repair {

// What is wrong with a program, as bits. For a litmus test, its outcome being allowed counts.
using Symptoms = unsigned;
constexpr Symptoms race = 1, weak_outcome = 2, hang = 4, other_fault = 8, any_symptom = 15;
Symptoms symptoms_of(const Result& result);
// Whether the result rules all of `unwanted` out.
bool is_free_of(const Result& result, Symptoms unwanted);

// Checks the task's program in the time that the task has left.
Result recheck(const Task& task);

struct Repair {
  std::vector<Change> changes;
  bool cheapest = false;  // otherwise time ran out, or a check was undecided
};

// Nothing if no change helps. Throws Undecided if that is not certain.
std::optional<Repair> find_repair(const Task& task, Symptoms unwanted);

// Weakenings that can all be made at once. `decided` is cleared if some could not be checked.
std::vector<Change> find_spare(const Task& task, Symptoms unwanted, bool& decided);

}  // namespace warpproof::repair
