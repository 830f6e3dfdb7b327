// Control flow and register liveness of one routine.
#pragma once

#include "verifier/ir/program.hpp"

namespace warpproof {

// The instructions that can follow instruction `pc`.
template <class Visit>
void for_each_successor(const Routine& routine, uint32_t pc, Visit visit) {
  const Instruction& instruction = routine.code[pc];
  if (instruction.code == Opcode::Jump && !instruction.operands[0].is(0)) visit(instruction.detail);
  if (instruction.falls_through()) visit(pc + 1);
}

bool has_loop(const Routine& routine);

class Liveness {
 public:
  explicit Liveness(const Routine& routine);

  // The registers whose values may still be used when instruction `pc` is next, in order.
  const std::vector<uint32_t>& before(uint32_t pc) const;

 private:
  struct Block {
    uint32_t start = 0, end = 0;
    std::vector<uint32_t> predecessors, live_in;
  };

  void find_blocks();
  void propagate_uses();

  const Routine& routine_;
  std::vector<Block> blocks_;
  std::vector<uint32_t> block_of_;
  mutable std::vector<std::optional<std::vector<uint32_t>>> known_;
};

}  // namespace warpproof
