#include "verifier/unfold/symbolic_memory.hpp"

namespace warpproof {

namespace {

using Pieces = std::map<uint64_t, Value>;

uint64_t end_of(const Pieces::value_type& piece) { return piece.first + piece.second.width / 8; }

Pieces::const_iterator first_ending_after(const Pieces& pieces, uint64_t address) {
  const auto next = pieces.upper_bound(address);
  return next != pieces.begin() && end_of(*std::prev(next)) > address ? std::prev(next) : next;
}

}  // namespace

const Pieces& SymbolicMemory::pieces() const {
  static const Pieces none;
  return pieces_ ? *pieces_ : none;
}

Value SymbolicMemory::load(Terms& terms, uint64_t address, unsigned size, const Beneath& beneath) const {
  const auto piece = first_ending_after(pieces(), address);
  if (piece == pieces().end() || piece->first >= address + size) return beneath(address, size);
  if (piece->first <= address && end_of(*piece) >= address + size)
    return terms.extract(piece->second, (address - piece->first) * 8, size * 8);
  const Value low = load(terms, address, size / 2, beneath);
  return terms.concatenate(load(terms, address + size / 2, size - size / 2, beneath), low);
}

void SymbolicMemory::store(Terms& terms, uint64_t address, Value value) {
  Pieces& pieces = pieces_.edit();
  const uint64_t end = address + value.width / 8;
  for (auto next = first_ending_after(pieces, address); next != pieces.end() && next->first < end;) {
    const Pieces::value_type old = *next;
    next = pieces.erase(next);
    for (uint64_t byte = old.first; byte < end_of(old); ++byte)
      if (byte < address || byte >= end) pieces.emplace(byte, terms.extract(old.second, (byte - old.first) * 8, 8));
  }
  pieces.emplace(address, value);
}

void SymbolicMemory::forget(uint64_t address, uint64_t size) {
  Pieces& pieces = pieces_.edit();
  pieces.erase(pieces.lower_bound(address), pieces.lower_bound(address + size));
}

void SymbolicMemory::for_each_difference(const SymbolicMemory& other,
                                         const std::function<void(uint64_t, unsigned)>& visit) const {
  if (pieces_.same_as(other.pieces_)) return;
  for (const auto& [address, value] : pieces())
    if (const auto match = other.pieces().find(address); match == other.pieces().end() || match->second != value)
      visit(address, value.width / 8);
  for (const auto& [address, value] : other.pieces())
    if (const auto match = pieces().find(address); match == pieces().end() || match->second.width != value.width)
      visit(address, value.width / 8);
}

}  // namespace warpproof
