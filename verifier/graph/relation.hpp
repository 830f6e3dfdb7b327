// A binary relation on events, as a bit matrix. A set is a relation with only diagonal entries.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace warpproof {

class Relation {
 public:
  Relation() = default;
  explicit Relation(uint32_t size) { reset(size); }

  void reset(uint32_t size) {
    size_ = size;
    stride_ = (size + 63) / 64;
    words_.assign(size_t(size) * stride_, 0);
  }
  uint32_t size() const { return size_; }
  bool has(uint32_t from, uint32_t to) const { return row(from)[to / 64] >> (to % 64) & 1; }
  bool has(uint32_t member) const { return has(member, member); }
  void add(uint32_t from, uint32_t to) { row(from)[to / 64] |= 1ULL << (to % 64); }
  void remove(uint32_t from, uint32_t to) { row(from)[to / 64] &= ~(1ULL << (to % 64)); }
  bool empty() const {
    return std::ranges::all_of(words_, [](uint64_t word) { return word == 0; });
  }
  bool has_successor(uint32_t from) const {
    return std::any_of(row(from), row(from) + stride_, [](uint64_t word) { return word != 0; });
  }
  bool operator==(const Relation&) const = default;

  template <class Visit>
  void for_each_successor(uint32_t from, Visit visit) const {
    for (uint32_t word = 0; word < stride_; ++word)
      for (uint64_t bits = row(from)[word]; bits; bits &= bits - 1) visit(word * 64 + std::countr_zero(bits));
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (uint32_t from = 0; from < size_; ++from) for_each_successor(from, [&](uint32_t to) { visit(from, to); });
  }

  void unite(const Relation& other);
  void intersect(const Relation& other);
  void subtract(const Relation& other);
  // These pass only through events in the set `through`, if one is given.
  void compose(const Relation& first, const Relation& second, const Relation* through = nullptr);
  void close(const Relation* through = nullptr);
  void invert(const Relation& other);
  void multiply(const Relation& from_set, const Relation& to_set);
  // Adds a pair to a transitive relation and keeps it transitive.
  void add_transitively(uint32_t from, uint32_t to);

  bool irreflexive() const;
  bool acyclic() const;

 private:
  uint64_t* row(uint32_t from) { return words_.data() + size_t(from) * stride_; }
  const uint64_t* row(uint32_t from) const { return words_.data() + size_t(from) * stride_; }
  void add_row(uint32_t from, const uint64_t* source) {
    for (uint32_t word = 0; word < stride_; ++word) row(from)[word] |= source[word];
  }

  uint32_t size_ = 0, stride_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace warpproof
