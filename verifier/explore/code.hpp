// What the explorer needs to know about a routine before running it.
#pragma once

#include <functional>
#include <map>

#include "verifier/ir/flow.hpp"

namespace warpproof::explore {

class Code {
 public:
  // `observed` registers stay live to the end.
  Code(const Routine& routine, std::vector<uint32_t> observed);

  const std::vector<uint32_t>& live(uint32_t pc);
  bool reaches(uint32_t from, uint32_t to);
  // Whether the rest of the run can tell threads of one block apart, or blocks.
  bool needs_thread(uint32_t pc) const { return needs_thread_[pc]; }
  bool needs_block(uint32_t pc) const { return needs_block_[pc]; }
  // Whether the value read at `pc` is tested at once by a branch that repeats or leaves a loop, or by a
  // compare-and-swap that is.
  bool decides_loop(uint32_t pc);
  bool loops() const { return !loops_.empty(); }

 private:
  std::vector<bool> reaching(const std::function<bool(uint32_t)>& is_target) const;

  const Routine& routine_;
  Liveness liveness_;
  std::vector<uint32_t> observed_;
  std::multimap<uint32_t, uint32_t> jumps_to_;
  std::vector<std::pair<uint32_t, uint32_t>> loops_;
  std::vector<bool> needs_thread_, needs_block_;
  std::map<uint32_t, std::vector<uint32_t>> live_;
  std::map<uint32_t, std::vector<bool>> reaching_;
  std::map<uint32_t, bool> decides_loop_;
};

}  // namespace warpproof::explore
