// Approximate results as ranges of floats. Arithmetic carries a range along, and a comparison that
// comes out the same for all of it is decided without trying its members.
#pragma once

#include <map>
#include <vector>

#include "verifier/explore/word.hpp"
#include "verifier/semantics/maths.hpp"

namespace warpproof::explore {

// What has been added to a float: how many terms, and at least the sum of their magnitudes.
struct Summands {
  uint32_t count = 0;
  double magnitude = 0;
};

class Intervals {
 public:
  // Each gives a concrete word, a range, or Word::approximate().
  Word compute(Operation operation, Word a, Word b, Word c);
  // Holds the sum of all the summands in any order, if `old` did before `addend` joined them.
  Word sum_in_any_order(Format format, Word old, Word addend, const Summands& summands);
  void count_summand(Summands& summands, Format format, Word old, Word addend) const;
  Word maths(MathsId function, Format format, Word a, Word b);
  bool operator==(const Intervals& other) const { return ranges_ == other.ranges_; }

 private:
  // Ends are positions on the number line, so that they compare as integers.
  struct Range {
    Format format;
    int64_t low, high;
    auto operator<=>(const Range&) const = default;
    bool one_sign() const { return (low < 0) == (high < 0); }
  };

  std::optional<Range> range_of(Word word, Format format) const;
  std::optional<Format> format_of(Word word, unsigned width) const;
  std::pair<long double, long double> ends_of(Word word, Format format) const;
  Word word_of(Range range);
  Word at_corners(Operation operation, const std::array<Range, 3>& operands, std::optional<Format> result);
  Word on_bits(Operation operation, Word a, Word b);

  std::vector<Range> ranges_;
  std::map<Range, uint32_t> numbers_;
};

}  // namespace warpproof::explore
