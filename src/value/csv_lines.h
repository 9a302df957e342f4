#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nexa {

struct CsvCell {
  // Within the quotes, if it has them, and with its own quotes still doubled.
  std::string_view source;
  bool is_quoted = false;

  bool is_blank() const;
  bool is_padded() const;
  std::string text() const;
};

struct CsvRow {
  // Where it starts, from 1.
  std::size_t line = 0;
  std::vector<CsvCell> cells;

  std::size_t filled_count() const;
};

// Cuts text into rows of cells. It knows nothing of headers.
class CsvLines {
 public:
  CsvLines(std::string_view text, char delimiter) : rest_{text}, delimiter_{delimiter} {}

  // The next row that has anything in it. A broken quote is a ValueError.
  std::optional<CsvRow> next();

 private:
  CsvRow read_row();
  CsvCell read_cell();
  CsvCell read_quoted_cell();
  bool ends_cell(char byte) const { return byte == delimiter_ || byte == '\n' || byte == '\r'; }
  std::size_t count_spaces() const;

  std::string_view rest_;
  char delimiter_;
  // Where the next row starts.
  std::size_t line_ = 1;
};

}  // namespace nexa
