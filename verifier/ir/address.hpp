// Addresses name their object, so a stray index is out of bounds and never inside a neighbour.
//
//   global, local, parameter, code:  space:8  object:24  offset:32
//   shared:                          space:8  0:24       rank:5  variable:7  offset:20
//
// Offsets start mid-range, so that a negative index stays with its object. A shared address fits
// in 32 bits, as PTX needs; rank 0 is the accessing block and rank n block n-1 of its cluster.
#pragma once

#include <cstdint>

namespace warpproof {

enum class Space : uint8_t { None, Global = 0x11, Shared, Local, HostStack, Parameter, Code };

namespace address {

constexpr uint64_t bias = 1ULL << 31, shared_bias = 1 << 19;
constexpr unsigned space_shift = 56, object_shift = 32, variable_shift = 20, rank_shift = 27;
constexpr uint32_t max_shared_variables = 127;

constexpr uint64_t tag(Space space) { return uint64_t(space) << space_shift; }

constexpr uint64_t of(Space space, uint32_t object, uint64_t offset = 0) {
  if (space == Space::Shared) return (tag(space) | uint64_t(object + 1) << variable_shift) + shared_bias + offset;
  return (tag(space) | uint64_t(object) << object_shift) + bias + offset;
}

constexpr Space space(uint64_t pointer) { return Space(pointer >> space_shift); }

constexpr uint32_t object(uint64_t pointer) {
  if (space(pointer) == Space::Shared) return uint32_t(pointer >> variable_shift & max_shared_variables) - 1;
  return pointer >> object_shift & 0xffffff;
}

constexpr int64_t offset(uint64_t pointer) {
  if (space(pointer) == Space::Shared) return int64_t(pointer & (2 * shared_bias - 1)) - int64_t(shared_bias);
  return int64_t(pointer & (2 * bias - 1)) - int64_t(bias);
}

constexpr uint32_t rank(uint64_t pointer) { return uint32_t(pointer) >> rank_shift; }

constexpr bool on_stack(uint64_t pointer) {
  return space(pointer) == Space::Local || space(pointer) == Space::HostStack;
}

constexpr bool fits(uint64_t pointer, uint64_t size, uint64_t object_size) {
  return offset(pointer) >= 0 && size <= object_size && uint64_t(offset(pointer)) <= object_size - size;
}

}  // namespace address

}  // namespace warpproof
