// Kernel launches and their order in streams, as every engine and the GPU runner see them.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "verifier/ir/program.hpp"

namespace warpproof {

struct LaunchShape {
  uint32_t kernel = 0;
  Dim3 grid, block, cluster;
  uint32_t dynamic_shared = 0;
  uint64_t stream = 0;
  uint64_t workspace = 0;  // of a cooperative launch
  uint64_t parameters = 0;
  // What cudaFuncSetAttribute has granted.
  uint32_t allowed_shared = 0;
  bool wide_clusters = false;

  // Reads runtime.h's __warpproof_launch_request; `word` gives its 64-bit fields by index.
  static LaunchShape read(const Program& program, const std::function<uint64_t(unsigned)>& word);

  // Why the driver would refuse the launch, or "".
  std::string refusal(const Program& program) const;
  // Throws Undecided past the limit on threads.
  uint32_t threads() const;
  // Whether all blocks fit at once on any supported GPU.
  bool co_resident(const Program& program) const;

  uint64_t special(Special which, uint32_t thread) const;
  // `first` is a number that no earlier launch used for its threads.
  Placement placement(uint32_t thread, uint32_t first) const;
  // The block that a shared address names, when used by `block`.
  std::optional<uint32_t> block_at(uint32_t block, uint64_t shared_pointer) const;
  std::string thread_name(uint32_t thread) const;
};

std::string allocation_name(const Program& program, uint32_t site);
// Whether the call that frees `kind` memory may free memory of `side`.
constexpr bool frees(Side kind, Side side) { return kind == side || (kind == Side::Device && side == Side::Managed); }
constexpr Side side_for_copies(Side side) {
  return side == Side::Constant ? Side::Device : side == Side::Literal ? Side::Host : side;
}

uint32_t parameter_bytes(const Routine& kernel);
// Offset and size of a kernel's parameter in one word; 0 past the last.
uint64_t parameter_layout(const Program& program, uint64_t kernel_pointer, uint64_t index);

// For each stream or event, the launches that must end before later work in it starts.
class StreamOrder {
 public:
  static constexpr uint64_t every_stream = ~0ULL;

  void enqueue(uint64_t stream, uint32_t launch);
  void order_after(uint64_t stream, uint64_t earlier, bool replacing);
  std::set<uint32_t> awaited(uint64_t stream) const;

  const auto& entries() const { return awaited_; }
  bool operator==(const StreamOrder&) const = default;

 private:
  std::map<uint64_t, std::set<uint32_t>> awaited_;
};

}  // namespace warpproof
