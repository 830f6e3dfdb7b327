// A program's first launch, ready for the prover.
#pragma once

#include "verifier/prove/proof.hpp"

namespace warpproof::prove {

// Whether the model is one for which ordering.cpp's argument holds.
bool is_supported(const cat::Model& model);

class Kernel {
 public:
  // Throws Undecided if main() does not get to a launch that CUDA accepts.
  Kernel(const Task& task, Launches launches);

  const explore::HostRun::Launch& launch() const { return launch_; }
  bool launches_again() const;
  // These throw Undecided for what the prover does not model. With --allow-races, the system for
  // proofs has more behaviours than the kernel.
  System& system();
  System& system_for_proofs();
  // Whether the runs of system() are executions of `shape` that the options allow.
  bool can_sample(const LaunchShape& shape);
  // The efforts worth making, least first.
  std::vector<Effort> efforts();
  // Throws Unproved if the assumptions may leave no execution.
  void require_an_execution(const LaunchShape& shape, const Deadline& deadline);
  void list_accepted_races(Result& result) const;

 private:
  std::unique_ptr<System> build() const;

  const Task& task_;
  const Launches launches_;
  explore::HostRun host_;
  explore::HostRun::Launch launch_;
  std::unique_ptr<System> system_, loosened_;
  std::vector<uint32_t> racing_reads_;
};

}  // namespace warpproof::prove
