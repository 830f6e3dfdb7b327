// Terms, locations and steps in the words of the source. Nothing that is proved depends on it.
#pragma once

#include "verifier/prove/system.hpp"

namespace warpproof::prove {

class Wording {
 public:
  explicit Wording(System& system);

  // Has `term` shown as `text`, and its negation as `opposite`.
  void call(Value term, const std::string& text, const std::string& opposite = "");
  const std::map<uint32_t, std::string>& names() const { return names_; }

  // A constant is shown as a float if `as_float`.
  std::string show(Value term, bool as_float = false) const;
  std::string location(uint32_t index) const;
  std::string step(uint32_t transition) const;
  // "steps 2, 3 and 5"
  static std::string steps(const std::set<uint32_t>& transitions);
  // When the step can be taken, and what it changes.
  std::string effect(uint32_t transition) const;
  bool is_float(Value term) const { return floats_.contains(term.id); }
  // The bits that `term` has in some state.
  std::string bits(Value term, uint64_t value) const;

 private:
  struct Text {
    std::string text;
    int precedence;
  };
  Text phrase(Value term, bool as_float, unsigned depth) const;
  Text compound(Value term, bool as_float, unsigned depth) const;
  std::string slot_name(Slot slot) const;
  void find_floats();

  System& system_;
  Terms& terms_;
  std::map<uint32_t, std::string> names_;
  std::set<uint32_t> floats_;
};

std::string listed(const std::vector<std::string>& items, std::string_view last = "and");

}  // namespace warpproof::prove
