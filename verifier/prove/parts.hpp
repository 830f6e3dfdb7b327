// The parts of a proof. Each records its obligations in the argument, or throws Unproved.
#pragma once

#include "verifier/prove/candidates.hpp"

namespace warpproof::prove {

// ordering.cpp

// Has a plain read of a cell whose writes are all atomic return any value. Returns their sites.
std::vector<uint32_t> loosen_racing_reads(System& system);
// Puts every cell in a view, which shows that the kernel has no race, and infers the views' facts.
void find_views(Argument& argument, Candidates& candidates);

// conservation.cpp

// The cell folded with what each thread still holds changes only by contributions.
struct Conservation {
  uint32_t cell;
  Fold fold;
  std::vector<std::vector<Value>> held;  // by location
};
Conservation prove_claim(Argument& argument, uint32_t cell);
// The cell's value at the end of the launch as written, if some fold of the threads' first values gives it.
struct FinalValue {
  Fold fold;
  Value value;
};
std::optional<FinalValue> find_final_value(Argument& argument, uint32_t cell);
// The two sides of the law for one step: what there is after it, and what there was or came in.
std::pair<std::vector<Value>, std::vector<Value>> balance(System& system, const Conservation& law, uint32_t step);

// termination.cpp

enum class Progress : uint8_t { WaitFree, LockFree, Blocking };
struct Termination {
  Progress progress = Progress::WaitFree;
  struct Line {
    unsigned depth;
    std::string text;
  };
  std::vector<Line> ranking{};
};
Termination prove_termination(Argument& argument, const Candidates& candidates, bool started_threads_get_turns);

}  // namespace warpproof::prove
