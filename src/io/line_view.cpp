#include "io/line_view.h"

#include <fmt/core.h>

#include "support/unicode.h"

namespace nexa::io {
namespace {

struct Place {
  std::size_t row = 0;
  std::size_t column = 0;
};

std::string visible_form(wchar_t character) {
  if (character == L'\t' || character == L'\n') return " ";
  std::string text;
  append_code_point(text, static_cast<char32_t>(character));
  return escape_controls(text);
}

std::string move_up(std::size_t rows) {
  return rows == 0 ? "\r" : fmt::format("\x1b[{}A\r", rows);
}

}  // namespace

std::string LineView::redraw(std::wstring_view text, std::size_t cursor, std::size_t columns) {
  std::string drawn = move_up(cursor_row_) + "\x1b[J";
  Place end;
  Place wanted;
  for (std::size_t index = 0; index <= text.size(); ++index) {
    const std::string shown = index < text.size() ? visible_form(text[index]) : "";
    // The cursor needs a cell after the text.
    const std::size_t width = index < text.size() ? display_width(shown) : 1;
    if (end.column + width > columns) {
      drawn += "\r\n";
      end = {end.row + 1, 0};
    }
    if (index == cursor) wanted = end;
    drawn += shown;
    end.column += width;
  }
  cursor_row_ = wanted.row;
  if (cursor == text.size()) return drawn;
  return drawn + move_up(end.row - wanted.row) + fmt::format("\x1b[{}G", wanted.column + 1);
}

}  // namespace nexa::io
