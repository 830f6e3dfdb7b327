#include "verifier/ir/launch.hpp"

#include <fmt/format.h>

#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof {

namespace {

constexpr uint64_t max_threads = 1 << 20;
constexpr uint32_t max_shared_bytes = 227 << 10, default_shared_bytes = 48 << 10, portable_cluster_blocks = 8;
// The smallest GPU with this memory model, an embedded Orin, has 4 multiprocessors. Each holds
// one block of any size, or 16 blocks within 256 threads at the most registers a thread can have.
constexpr uint64_t fewest_multiprocessors = 4;

const Routine* kernel_at(const Program& program, uint64_t pointer) {
  const uint32_t index = address::object(pointer);
  const bool valid = address::space(pointer) == Space::Code && index > 0 && index < program.routines.size();
  return valid ? &program.routines[index] : nullptr;
}

std::string point(Dim3 extent, uint32_t index) {
  const Dim3 at = extent.coordinates(index);
  return extent.y == 1 && extent.z == 1 ? std::to_string(index) : fmt::format("({},{},{})", at.x, at.y, at.z);
}

}  // namespace

LaunchShape LaunchShape::read(const Program& program, const std::function<uint64_t(unsigned)>& word) {
  const Routine* kernel = kernel_at(program, word(0));
  if (!kernel) throw Undecided("a launch names something that is not a kernel");
  const auto extent = [&](unsigned first) {
    return Dim3{uint32_t(word(first)), uint32_t(word(first + 1)), uint32_t(word(first + 2))};
  };
  const Dim3 cluster = word(7) ? extent(7) : kernel->cluster.value_or(Dim3{});
  return {address::object(word(0)), extent(1),    extent(4), cluster, uint32_t(word(10)), word(11), word(12), word(13),
          uint32_t(word(14)),       word(15) != 0};
}

std::string LaunchShape::refusal(const Program& program) const {
  const Routine& routine = program.routines[kernel];
  const uint64_t shared = routine.static_shared + dynamic_shared;
  if (grid.count() == 0 || block.count() == 0 || cluster.count() == 0) return "a dimension is 0";
  if (block.count() > routine.max_threads)
    return fmt::format("a block has {} threads, and the limit is {}", block.count(), routine.max_threads);
  if (block.z > 64 || grid.y > 65535 || grid.z > 65535 || grid.x > INT32_MAX) return "a dimension is too large";
  if (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z)
    return "the grid is not a whole number of clusters";
  if (block != routine.block.value_or(block))
    return fmt::format("the kernel requires blocks of {},{},{} threads", routine.block->x, routine.block->y,
                       routine.block->z);
  if (cluster != routine.cluster.value_or(cluster)) return "the kernel was compiled for clusters of another shape";
  if (cluster.count() > routine.max_cluster_blocks)
    return fmt::format("a cluster has more than {} blocks", routine.max_cluster_blocks);
  if (cluster.count() > portable_cluster_blocks && !wide_clusters)
    return "a cluster of more than 8 blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed";
  if (std::max(shared, routine.static_shared + allowed_shared) > max_shared_bytes)
    return "it asks for more shared memory than any GPU has";
  if (routine.static_shared > default_shared_bytes) return "the kernel has more than 48 KiB of static shared memory";
  if (allowed_shared ? dynamic_shared > allowed_shared : shared > default_shared_bytes)
    return fmt::format("{} bytes of shared memory need a larger cudaFuncAttributeMaxDynamicSharedMemorySize", shared);
  return "";
}

uint32_t LaunchShape::threads() const {
  if (grid.count() > max_threads / block.count())
    throw Undecided(
        fmt::format("a launch has more than the limit of {} threads; shrink it, or use `prove`", max_threads));
  return grid.count() * block.count();
}

bool LaunchShape::co_resident(const Program& program) const {
  const uint64_t warps = (block.count() + 31) / 32;
  const uint64_t shared = program.routines[kernel].static_shared + dynamic_shared;
  const uint64_t each = shared > 4096 ? 1 : std::max<uint64_t>(1, 8 / warps);
  return workspace != 0 || grid.count() <= fewest_multiprocessors * each;
}

uint64_t LaunchShape::special(Special which, uint32_t thread) const {
  const unsigned axis = unsigned(which) % 3;
  if (which <= Special::ThreadZ) return block.coordinates(thread % block.count())[axis];
  if (which <= Special::BlockSizeZ) return block[axis];
  if (which <= Special::BlockZ) return grid.coordinates(thread / block.count())[axis];
  if (which <= Special::GridSizeZ) return grid[axis];
  if (which <= Special::ClusterSizeZ) return cluster[axis];
  return which == Special::DynamicSharedBytes ? dynamic_shared : workspace;
}

Placement LaunchShape::placement(uint32_t thread, uint32_t first) const {
  const uint32_t size = block.count(), index = thread / size;
  const Dim3 at = grid.coordinates(index);
  const Dim3 corner{at.x - at.x % cluster.x, at.y - at.y % cluster.y, at.z - at.z % cluster.z};
  return {first + thread - thread % size % 32, first + index * size, first + grid.index_of(corner) * size, 0};
}

std::optional<uint32_t> LaunchShape::block_at(uint32_t from, uint64_t shared_pointer) const {
  const uint32_t rank = address::rank(shared_pointer);
  if (rank == 0) return from;
  if (rank > cluster.count()) return std::nullopt;
  const Dim3 at = grid.coordinates(from), inside = cluster.coordinates(rank - 1);
  return grid.index_of(
      {at.x - at.x % cluster.x + inside.x, at.y - at.y % cluster.y + inside.y, at.z - at.z % cluster.z + inside.z});
}

std::string LaunchShape::thread_name(uint32_t thread) const {
  return fmt::format("block {} thread {}", point(grid, thread / block.count()), point(block, thread % block.count()));
}

// The variable in `cudaMalloc(&name, ...)` or `name = malloc(...)`, if the line shows one.
std::string allocation_name(const Program& program, uint32_t site) {
  const Site& at = program.sites[site];
  const std::string_view line = line_of(program.files[at.file].text, at.line);
  const auto in_name = [&](size_t index) {
    return index < line.size() && (std::isalnum(uint8_t(line[index])) || line[index] == '_');
  };
  size_t start = line.find('&', at.column ? at.column - 1 : 0) + 1, end = start;
  if (start > 0) {
    while (in_name(end)) ++end;
  } else if (const size_t mark = line.find_first_of("=("); mark != std::string_view::npos && mark > 0) {
    for (start = end = line.find_last_not_of(' ', mark - 1) + 1; in_name(start - 1);) --start;
  }
  return end > start ? std::string(line.substr(start, end - start)) : fmt::format("allocation@{}", at.line);
}

uint32_t parameter_bytes(const Routine& kernel) {
  return kernel.parameters.empty() ? 0 : kernel.parameters.back().offset + kernel.parameters.back().size;
}

uint64_t parameter_layout(const Program& program, uint64_t kernel_pointer, uint64_t index) {
  const Routine* kernel = kernel_at(program, kernel_pointer);
  if (!kernel || index >= kernel->parameters.size()) return 0;
  return uint64_t(kernel->parameters[index].offset) << 32 | kernel->parameters[index].size;
}

void StreamOrder::enqueue(uint64_t stream, uint32_t launch) {
  awaited_[stream] = {launch};
  awaited_[every_stream].insert(launch);
}

void StreamOrder::order_after(uint64_t stream, uint64_t earlier, bool replacing) {
  std::set<uint32_t> launches = awaited(earlier);
  if (!replacing) launches.merge(awaited(stream));
  if (launches.empty()) awaited_.erase(stream);
  else awaited_[stream] = launches;
}

std::set<uint32_t> StreamOrder::awaited(uint64_t stream) const {
  const auto found = awaited_.find(stream);
  return found == awaited_.end() ? std::set<uint32_t>{} : found->second;
}

}  // namespace warpproof
