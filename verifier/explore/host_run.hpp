// main() interpreted on concrete values, with its kernels left to the caller: the GPU runner runs
// them on hardware, and the prover reasons about them. A copy goes on independently.
#pragma once

#include <functional>
#include <span>

#include "verifier/ir/launch.hpp"
#include "verifier/result/result.hpp"
#include "verifier/support/deadline.hpp"

namespace warpproof::explore {

class HostRun {
 public:
  struct Launch {
    LaunchShape shape;
    std::vector<uint8_t> parameters;
    uint32_t site = 0;
  };
  // Object i starts at address::of(Space::Global, i). The first ones are Program::globals.
  struct Object {
    std::string name;
    uint64_t size = 0;
    Side side = Side::Device;
    bool freed = false;
  };
  // Gives the bits for an `any` on the host.
  using Inputs = std::function<uint64_t(const Instruction& any)>;

  HostRun(const Program& program, const Deadline& deadline, Inputs inputs = {});
  HostRun(const HostRun& other);
  HostRun& operator=(const HostRun&) = delete;
  ~HostRun();

  // Runs main() up to its next launch, taking the previous one to have ended. Gives nothing once
  // main() has ended, failed or broken an assume(). Throws Undecided for what is not modelled.
  std::optional<Launch> advance();

  std::vector<Object> objects() const;
  // Bytes that were never initialised read as 0.
  std::vector<uint8_t> read(uint32_t object) const;
  bool initialised(uint32_t object, uint64_t offset, uint64_t size) const;
  // What the kernel left in an object.
  void write(uint32_t object, std::span<const uint8_t> bytes);
  // The kernel failed an assertion or a claim, trapped, or made an invalid access.
  void kernel_failed();

  // The rest is for when advance() has given nothing.
  bool broke_assumption() const;
  std::optional<Finding> failure() const;
  // Its `values` equal those of the explorer's outcome for the same ending.
  Outcome outcome() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace warpproof::explore
