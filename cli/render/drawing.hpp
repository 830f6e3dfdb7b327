// An execution as boxes and arrows, laid out in a column for each thread. SVG and DOT both draw this.
#pragma once

#include "verifier/result/result.hpp"

namespace warpproof::cli {

struct Drawing {
  struct Column {
    std::string thread, block;  // neighbours with one block name are boxed together
  };
  // An atomic's read and write share a box.
  struct Box {
    size_t column, row;
    std::string label, detail;
    uint32_t event;
  };
  struct Arrow {
    size_t from, to;
    std::string relation;
    bool highlight = false;
  };

  std::vector<Column> columns;
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
  size_t rows = 0;
  size_t left_out = 0;  // earlier events, in an execution too long to draw
};

Drawing draw(const Program& program, const Witness& witness);

// A colour that shows on white and on black.
std::string_view colour_of(const Drawing::Arrow& arrow);

}  // namespace warpproof::cli
