// Changes, as words and as edits of the source. Callers check the edited text again.
#pragma once

#include "verifier/repair/changes.hpp"

namespace warpproof::repair {

size_t offset_of(std::string_view text, const Site& site);

// "make this store release, at device scope", in the terms of the program's language.
std::string describe(const Program& program, const Change& change);

std::string rewrite_litmus(const Program& program, const std::vector<Change>& changes);

// A line of CUDA to go before line `before` of the main file.
struct NewLine {
  uint32_t before;
  std::string text;

  auto operator<=>(const NewLine&) const = default;
};
// __threadfence() calls that stand for the changes; none if that takes more than adding lines.
std::vector<NewLine> as_fence_calls(const Program& program, uint32_t file, const std::vector<Change>& changes);
std::string with_lines(std::string text, const std::vector<NewLine>& lines);

}  // namespace warpproof::repair
