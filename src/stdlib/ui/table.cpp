#include "stdlib/ui/table.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "support/text.h"

namespace nexa::stdlib::ui {
namespace {

constexpr std::size_t narrowest_column = 4;
constexpr std::size_t separator_width = 3;

std::vector<std::size_t> choose_widths(const std::vector<TableRow>& rows, std::size_t width) {
  std::vector<std::size_t> widths;
  for (const TableRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      for (const Line& line : row[column].content)
        widths[column] = std::min(std::max(widths[column], width_of(line)), width);
    }
  }
  const auto total = [&] {
    return std::reduce(widths.begin(), widths.end()) + (separator_width * widths.size());
  };
  for (std::size_t most = width; most >= narrowest_column && total() > width + separator_width; --most) {
    for (std::size_t& each : widths) each = std::min(each, most);
  }
  return widths;
}

void draw_row(const TableRow& row, const std::vector<std::size_t>& widths, Lines& drawn) {
  std::vector<Lines> cells;
  std::size_t height = 1;
  for (const TableCell& cell : row) {
    cells.push_back(wrap(cell.content, widths[cells.size()]));
    height = std::max(height, cells.back().size());
  }
  for (std::size_t level = 0; level < height; ++level) {
    Line& line = drawn.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const Line text = level < cells[column].size() ? cells[column][level] : Line{};
      Line padding;
      pad(padding, widths[column] - std::min(widths[column], width_of(text)));
      if (column > 0) line.push_back({" │ ", {.dim = true}});
      append(line, row[column].is_flush_right ? padding : text);
      append(line, row[column].is_flush_right ? text : padding);
    }
  }
}

}  // namespace

Lines draw_table(const std::vector<TableRow>& rows, std::size_t width) {
  const std::vector<std::size_t> widths = choose_widths(rows, width);
  std::vector<std::string> rules;
  rules.reserve(widths.size());
  for (const std::size_t each : widths) rules.push_back(repeat("─", each));

  Lines drawn;
  for (const TableRow& row : rows) {
    draw_row(row, widths, drawn);
    if (&row == rows.data()) drawn.push_back({{join(rules, "─┼─"), {.dim = true}}});
  }
  return drawn;
}

}  // namespace nexa::stdlib::ui
