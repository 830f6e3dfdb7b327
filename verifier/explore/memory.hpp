// Memory that search states share, page by page, until one of them writes.
#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <optional>
#include <vector>

#include "verifier/explore/intervals.hpp"
#include "verifier/ir/program.hpp"
#include "verifier/support/hash.hpp"
#include "verifier/support/shared.hpp"

namespace warpproof::explore {

constexpr unsigned page_bytes = 64, granule_bytes = 8;

class Bytes {
 public:
  static Bytes zeroed() {
    Bytes bytes;
    bytes.blank_poison_ = 0;
    return bytes;
  }

  Word load(uint64_t offset, unsigned size) const;
  void store(uint64_t offset, unsigned size, Word value);
  void copy(uint64_t offset, const Bytes& source, uint64_t source_offset, uint64_t size);
  // `byte` is a whole word of equal bytes.
  void fill(uint64_t offset, uint64_t size, Word byte);
  Fingerprint print() const;
  // Bytes from here on were never written.
  uint64_t extent() const { return pages_.size() * page_bytes; }

 private:
  struct Page {
    std::array<uint8_t, page_bytes> bits{}, poison{};
    mutable std::optional<Fingerprint> print;
  };
  Page blank() const;

  std::vector<Shared<Page>> pages_;
  uint8_t blank_poison_ = 0xff;
  mutable std::optional<Fingerprint> print_;
};

// An access that a later one could still race with.
struct Record {
  // Kinds past `Commuting` are atomics whose order does not matter, one for each operation and size.
  enum Kind : uint8_t { Read, Write, Commuting };
  uint32_t thread = 0, epoch = 0, site = 0;
  uint8_t mask = 0, kind = Read;
  Scope scope = Scope::System;
  bool strong : 1 = false;
  bool read_only : 1 = false;  // an `ld.global.nc`
  bool unique : 1 = false;     // no other record looks the same
};

struct Granule {
  std::vector<Record> writers;
  std::vector<Record> sharers;  // readers and commuting atomics, by thread
  bool diverse = false;         // the sharers are of several kinds or scopes
  Summands summands;
};

struct Object {
  uint64_t size = 0;
  Side side = Side::Device;
  bool freed = false;
  uint32_t site = 0;  // of its allocation
  Bytes bytes{};
  std::vector<Shared<std::array<Granule, page_bytes / granule_bytes>>> shadow{};

  const Granule* find_granule(uint64_t offset) const;
  Granule& granule(uint64_t offset);
};

// Takes resolved addresses: a shared one holds its block's first thread in place of a rank.
class Memory {
 public:
  std::vector<Shared<Object>> globals;
  boost::container::flat_map<uint64_t, Shared<Object>> shared;

  const Object* find(uint64_t address) const;
  Object& edit(uint64_t address);
  Word load(uint64_t address, unsigned size) const;
  void changed() { print_.reset(); }
  Fingerprint print() const;

 private:
  mutable std::optional<Fingerprint> print_;
};

constexpr uint64_t start_of(uint64_t pointer) { return pointer - address::offset(pointer); }
constexpr uint64_t in_block(uint64_t shared_pointer, uint32_t first_thread) {
  return (shared_pointer & ~(31ULL << address::rank_shift)) | uint64_t(first_thread) << address::object_shift;
}
constexpr uint32_t block_of(uint64_t resolved) { return resolved >> address::object_shift & 0xffffff; }

}  // namespace warpproof::explore
