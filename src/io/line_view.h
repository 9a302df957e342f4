#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace nexa::io {

// Draws a line that is being edited. libedit's own drawing loses wide characters once the line wraps.
class LineView {
 public:
  // What to write so that the text takes the place of the last one, with the cursor before that character.
  std::string redraw(std::wstring_view text, std::size_t cursor, std::size_t columns);

 private:
  // How far below the line's first row the terminal's cursor is.
  std::size_t cursor_row_ = 0;
};

}  // namespace nexa::io
