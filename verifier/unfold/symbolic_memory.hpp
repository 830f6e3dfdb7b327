// What one path has written to memory that no other thread touches.
#pragma once

#include <functional>
#include <map>

#include "verifier/semantics/terms.hpp"
#include "verifier/support/shared.hpp"

namespace warpproof {

class SymbolicMemory {
 public:
  // Gives what lies beneath, for bytes not written here.
  using Beneath = std::function<Value(uint64_t address, unsigned size)>;

  Value load(Terms& terms, uint64_t address, unsigned size, const Beneath& beneath) const;
  void store(Terms& terms, uint64_t address, Value value);
  void forget(uint64_t address, uint64_t size);

  // Calls `visit` with each address and size at which the two may differ.
  void for_each_difference(const SymbolicMemory& other, const std::function<void(uint64_t, unsigned)>& visit) const;
  const std::map<uint64_t, Value>& pieces() const;

 private:
  Shared<std::map<uint64_t, Value>> pieces_;  // they never overlap
};

}  // namespace warpproof
