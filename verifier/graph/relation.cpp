#include "verifier/graph/relation.hpp"

#include <boost/container/small_vector.hpp>

namespace warpproof {

namespace {
using Row = boost::container::small_vector<uint64_t, 4>;
}

void Relation::unite(const Relation& other) {
  for (size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
}

void Relation::intersect(const Relation& other) {
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
}

void Relation::subtract(const Relation& other) {
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
}

void Relation::compose(const Relation& first, const Relation& second, const Relation* through) {
  reset(first.size_);
  if (stride_ == 1 && !through) {
    for (uint32_t from = 0; from < size_; ++from) {
      uint64_t reached = 0;
      for (uint64_t bits = first.words_[from]; bits; bits &= bits - 1) reached |= second.words_[std::countr_zero(bits)];
      words_[from] = reached;
    }
    return;
  }
  first.for_each([&](uint32_t from, uint32_t middle) {
    if (!through || through->has(middle) || middle == from) add_row(from, second.row(middle));
    else if (second.has(middle)) add(from, middle);
  });
}

void Relation::close(const Relation* through) {
  for (uint32_t middle = 0; middle < size_; ++middle) {
    if ((through && !through->has(middle)) || !has_successor(middle)) continue;
    if (stride_ == 1) {
      const uint64_t onward = words_[middle];
      for (uint64_t& word : words_) word |= onward & -(word >> middle & 1);
      continue;
    }
    for (uint32_t from = 0; from < size_; ++from)
      if (has(from, middle)) add_row(from, row(middle));
  }
}

void Relation::invert(const Relation& other) {
  reset(other.size_);
  other.for_each([&](uint32_t from, uint32_t to) { add(to, from); });
}

void Relation::multiply(const Relation& from_set, const Relation& to_set) {
  reset(from_set.size_);
  Row targets(stride_);
  for (uint32_t event = 0; event < size_; ++event) targets[event / 64] |= to_set.row(event)[event / 64];
  for (uint32_t event = 0; event < size_; ++event)
    if (from_set.has(event)) add_row(event, targets.data());
}

void Relation::add_transitively(uint32_t from, uint32_t to) {
  for (uint32_t earlier = 0; earlier < size_; ++earlier) {
    if (earlier != from && !has(earlier, from)) continue;
    add_row(earlier, row(to));
    add(earlier, to);
  }
}

bool Relation::irreflexive() const {
  for (uint32_t event = 0; event < size_; ++event)
    if (has(event)) return false;
  return true;
}

// Peels off events with no remaining successor. Edges mostly point forwards, so few passes do.
bool Relation::acyclic() const {
  Row remaining(stride_, ~0ULL);
  for (uint32_t left = size_, before = 0; left > 0;) {
    if (left == before) return false;
    before = left;
    for (uint32_t event = size_; event-- > 0;) {
      const uint64_t bit = 1ULL << (event % 64);
      if (!(remaining[event / 64] & bit)) continue;
      uint64_t onward = 0;
      for (uint32_t word = 0; word < stride_; ++word) onward |= row(event)[word] & remaining[word];
      if (onward) continue;
      remaining[event / 64] ^= bit;
      --left;
    }
  }
  return true;
}

}  // namespace warpproof
