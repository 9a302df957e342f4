#include "stdlib/ui/drawing.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.h"
#include "support/unicode.h"

namespace nexa::stdlib::ui {
namespace {

constexpr std::size_t box_margins = 4;

void append_piece(Line& line, std::string_view text, Look look) {
  if (text.empty()) return;
  if (line.empty() || line.back().look != look) line.push_back({.look = look});
  line.back().text += text;
}

struct Cell {
  // One code point.
  std::string_view text;
  Look look;
  std::size_t width = 0;
};

std::vector<Cell> cells_of(const Line& line) {
  std::vector<Cell> cells;
  for (const Piece& piece : line) {
    const std::string_view text = piece.text;
    for (std::size_t end = 0; end < text.size();) {
      const std::size_t begin = end;
      next_code_point(text, end);
      const std::string_view character = text.substr(begin, end - begin);
      cells.push_back({character, piece.look, display_width(character)});
    }
  }
  return cells;
}

// Where the row that starts at `begin` ends. It has at least one cell.
std::size_t find_break(const std::vector<Cell>& cells, std::size_t begin, std::size_t width) {
  std::size_t gap = begin;
  std::size_t used = cells[begin].width;
  for (std::size_t end = begin + 1; end < cells.size(); ++end) {
    // Chinese and Japanese have no spaces, and break between any two characters.
    if ((cells[end].text == " " && cells[end - 1].text != " ") || cells[end].width == 2) gap = end;
    used += cells[end].width;
    if (used > width && cells[end].width > 0) return gap > begin ? gap : end;
  }
  return cells.size();
}

void wrap_line(const Line& line, std::size_t width, Lines& rows) {
  const std::vector<Cell> cells = cells_of(line);
  for (std::size_t next = 0; next < cells.size();) {
    Line& row = rows.emplace_back();
    for (const std::size_t end = find_break(cells, next, width); next < end; ++next)
      append_piece(row, cells[next].text, cells[next].look);
    while (next < cells.size() && cells[next].text == " ") ++next;
  }
}

std::string codes_of(Look look) {
  std::vector<std::string> codes;
  for (const auto& [is_on, code] : {std::pair{look.bold, 1},
                                    {look.dim, 2},
                                    {look.italic, 3},
                                    {look.underlined, 4},
                                    {look.struck, 9},
                                    {look.colour != Colour::Default, static_cast<int>(look.colour)}}) {
    if (is_on) codes.push_back(std::to_string(code));
  }
  return join(codes, ";");
}

}  // namespace

Look parse_look(std::string_view words) {
  constexpr auto colours = std::to_array<std::string_view>(
      {"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"});
  Look look;
  for (const std::string_view word : split(words, " ")) {
    if (const auto* found = std::ranges::find(colours, word); found != colours.end())
      look.colour = static_cast<Colour>(static_cast<int>(Colour::Black) + (found - colours.begin()));
    look.bold |= word == "bold";
    look.dim |= word == "dim";
  }
  return look;
}

std::string drop_controls(std::string_view text) {
  std::string kept;
  kept.reserve(text.size());
  for (std::size_t end = 0; end < text.size();) {
    const std::size_t begin = end;
    const char32_t character = next_code_point(text, end);
    const bool is_control = character < ' ' || (character >= 0x7F && character <= 0x9F);
    if (!is_control || character == '\n' || character == '\t') kept += text.substr(begin, end - begin);
  }
  return kept;
}

void append_text(Lines& lines, std::string_view text, Look look) {
  const std::string clean = replace_all(drop_controls(text), "\t", "    ");
  bool continues = !lines.empty();
  for (const std::string_view part : split(clean, "\n")) {
    if (!std::exchange(continues, false)) lines.emplace_back();
    append_piece(lines.back(), part, look);
  }
}

Lines to_lines(std::string_view text, Look look) {
  Lines lines;
  append_text(lines, text, look);
  return lines;
}

void append(Line& line, const Line& more) {
  for (const Piece& piece : more) append_piece(line, piece.text, piece.look);
}

std::size_t width_of(const Line& line) {
  std::size_t width = 0;
  for (const Piece& piece : line) width += display_width(piece.text);
  return width;
}

void pad(Line& line, std::size_t width) {
  append_piece(line, std::string(width - std::min(width, width_of(line)), ' '), {});
}

std::string repeat(std::string_view text, std::size_t times) {
  std::string repeated;
  for (; times > 0; --times) repeated += text;
  return repeated;
}

Lines wrap(const Lines& lines, std::size_t width) {
  Lines rows;
  for (const Line& line : lines) {
    if (width_of(line) <= width) {
      rows.push_back(line);
    } else {
      wrap_line(line, width, rows);
    }
  }
  return rows;
}

std::size_t inside_box(std::size_t width) {
  return std::max(width, 2 * box_margins) - box_margins;
}

Lines box(const Lines& content, std::string_view title, Look border, std::size_t width) {
  const std::size_t most = inside_box(width);
  Line label;
  if (!trim(title).empty()) {
    const Look look{.colour = border.colour, .bold = true};
    const Lines parts = wrap(to_lines(replace_all(title, "\n", " "), look), most - 2);
    label = parts.front();
    append_piece(label, parts.size() > 1 ? "…" : "", look);
    label.insert(label.begin(), {" "});
    append_piece(label, " ", {});
  }
  Lines rows = wrap(content, most);
  std::size_t inner = std::min(width_of(label), most);
  for (const Line& row : rows) inner = std::max(inner, width_of(row));

  Lines drawn{Line{{"╭─", border}}};
  append(drawn.back(), label);
  append_piece(drawn.back(), repeat("─", inner + 1 - width_of(label)) + "╮", border);
  for (Line& row : rows) {
    pad(row, inner);
    drawn.push_back({{"│ ", border}});
    append(drawn.back(), row);
    append_piece(drawn.back(), " │", border);
  }
  drawn.push_back({{"╰" + repeat("─", inner + 2) + "╯", border}});
  return drawn;
}

std::string paint(const Lines& lines) {
  std::string text;
  for (const Line& line : lines) {
    for (const Piece& piece : line)
      text +=
          piece.look == Look{} ? piece.text : "\x1b[" + codes_of(piece.look) + "m" + piece.text + "\x1b[0m";
    text += '\n';
  }
  return text;
}

}  // namespace nexa::stdlib::ui
