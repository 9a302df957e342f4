#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal.h"
#include "journal/store.h"
#include "value/objects.h"

// Small things as people like to read them.
namespace nexa::cli {

// Without control characters, and cut short with `…` if it would take more cells than that.
std::string one_line(std::string_view text, std::size_t width);

// `850 ms`, `12.3 s`, `4 min`, `3 d`.
std::string format_duration(std::int64_t microseconds);
// In the local time zone.
std::string format_time(std::int64_t unix_microseconds);
// `12,345`.
std::string format_count(std::int64_t count);
// `1 run`, `2 runs`.
std::string count_of(std::int64_t count, std::string_view noun);
std::string format_location(const Location& location);
std::string shell_quote(std::string_view word);

Style style_of(journal::Status status);

// Columns as wide as their cells need.
class Table {
 public:
  struct Cell {
    std::string text;
    Style style = Style::Plain;
  };

  // A heading that starts with `>` is that of a column set flush right.
  explicit Table(const std::vector<std::string_view>& headings);

  void add(std::vector<Cell> row) { rows_.push_back({.cells = std::move(row)}); }
  // A line of its own under the last row, starting at that column.
  void add_note(std::size_t column, Cell note) {
    rows_.push_back({.cells = {std::move(note)}, .note_column = column});
  }
  // The last column gives way where the width is too small.
  std::string render(const Palette& palette, std::size_t width) const;

 private:
  struct Row {
    std::vector<Cell> cells;
    std::optional<std::size_t> note_column;
  };

  std::vector<bool> is_flush_right_;
  std::vector<Row> rows_;
};

}  // namespace nexa::cli
