#pragma once

#include <string>

#include "verifier/cat/model.hpp"
#include "verifier/support/deadline.hpp"

namespace warpproof {

enum class Engine : uint8_t { Auto, Z3, Explore };

// Which threads are sure to get turns. docs/models.md defines each.
enum class Scheduler : uint8_t { Default, Fair, Cuda, Obe, Hsa, HsaObe, Lobe, Unfair };

struct CheckOptions {
  std::string model;  // empty: the dialect's own
  Engine engine = Engine::Auto;
  Scheduler scheduler = Scheduler::Default;
  bool lockstep = false;
  bool allow_races = false;
  bool reductions = true;
  bool all_outcomes = false;  // go on after a fault, as the cross-report needs
  unsigned unroll = 0;        // the most iterations to unroll; 0 for the default
  double timeout = 60;
  uint64_t memory_bytes = 4ULL << 30;
};

// One program under one model.
struct Task {
  const Program& program;
  const cat::Model& model;
  const CheckOptions& options;
  const Deadline& deadline;
};

}  // namespace warpproof
