#include "value/csv_lines.h"

#include <algorithm>

#include "support/text.h"
#include "value/error.h"

namespace nexa {
namespace {

// A CR before an LF is part of that line break.
bool is_line_break(std::string_view text, std::size_t offset) {
  return text[offset] == '\n' || (text[offset] == '\r' && !text.substr(offset).starts_with("\r\n"));
}

}  // namespace

bool CsvCell::is_blank() const {
  return trim(source).empty();
}

bool CsvCell::is_padded() const {
  return !is_quoted && trim(source).size() != source.size();
}

std::string CsvCell::text() const {
  if (!is_quoted) return std::string{source};
  std::string text;
  for (std::size_t offset = 0; offset < source.size(); ++offset) {
    if (source[offset] == '"') ++offset;
    if (is_line_break(source, offset)) {
      text += '\n';
    } else if (source[offset] != '\r') {
      text += source[offset];
    }
  }
  return text;
}

std::size_t CsvRow::filled_count() const {
  return cells.size() - static_cast<std::size_t>(std::ranges::count_if(cells, &CsvCell::is_blank));
}

std::optional<CsvRow> CsvLines::next() {
  while (!rest_.empty()) {
    CsvRow row = read_row();
    if (!std::ranges::all_of(row.cells, &CsvCell::is_blank)) return row;
  }
  return std::nullopt;
}

CsvRow CsvLines::read_row() {
  // Far more than any spreadsheet has.
  constexpr std::size_t most_columns = std::size_t{1} << 20;
  CsvRow row{.line = line_++};
  row.cells.push_back(read_cell());
  while (rest_.starts_with(delimiter_)) {
    if (row.cells.size() == most_columns)
      raise(kinds::value, "CSV line {}: more than {} cells", row.line, most_columns);
    rest_.remove_prefix(1);
    row.cells.push_back(read_cell());
  }
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  return row;
}

std::size_t CsvLines::count_spaces() const {
  return delimiter_ == ' ' ? 0 : std::min(rest_.find_first_not_of(' '), rest_.size());
}

CsvCell CsvLines::read_cell() {
  std::size_t size = count_spaces();
  if (rest_.substr(size).starts_with('"')) {
    rest_.remove_prefix(size + 1);
    return read_quoted_cell();
  }
  while (size < rest_.size() && !ends_cell(rest_[size])) ++size;
  const CsvCell cell{rest_.substr(0, size)};
  rest_.remove_prefix(size);
  return cell;
}

CsvCell CsvLines::read_quoted_cell() {
  const std::size_t opening_line = line_ - 1;
  std::size_t size = 0;
  for (; size < rest_.size(); ++size) {
    if (is_line_break(rest_, size)) ++line_;
    if (rest_[size] != '"') continue;
    if (!rest_.substr(size).starts_with("\"\"")) break;
    ++size;
  }
  if (size == rest_.size())
    raise(kinds::value, "CSV line {}: a quote opens here and is never closed", opening_line);

  const CsvCell cell{rest_.substr(0, size), true};
  rest_.remove_prefix(size + 1);
  rest_.remove_prefix(count_spaces());
  if (!rest_.empty() && !ends_cell(rest_.front())) {
    raise(kinds::value,
          "CSV line {}: a quote opens here, and text follows the next one on line {}; close the cell, or "
          "write a quote inside it as \"\"",
          opening_line, line_ - 1);
  }
  return cell;
}

}  // namespace nexa
