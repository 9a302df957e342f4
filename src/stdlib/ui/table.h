#pragma once

#include <cstddef>
#include <vector>

#include "stdlib/ui/drawing.h"

namespace nexa::stdlib::ui {

struct TableCell {
  Lines content;
  bool is_flush_right = false;
};
using TableRow = std::vector<TableCell>;

// The first row is the heading. Where the width is too small, the widest columns wrap.
Lines draw_table(const std::vector<TableRow>& rows, std::size_t width);

}  // namespace nexa::stdlib::ui
