#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Styled text for a terminal. Nothing here raises, since a program must behave the same without one.
namespace nexa::stdlib::ui {

// Each is its SGR code.
enum class Colour : std::uint8_t { Default = 0, Black = 30, Red, Green, Yellow, Blue, Magenta, Cyan, White };

struct Look {
  Colour colour = Colour::Default;
  bool bold = false;
  bool dim = false;
  bool italic = false;
  bool underlined = false;
  bool struck = false;

  bool operator==(const Look&) const = default;
};
// As in `bold red`. Other words are passed over.
Look parse_look(std::string_view words);

// Its text has no control characters.
struct Piece {
  std::string text;
  Look look;
};
using Line = std::vector<Piece>;
using Lines = std::vector<Line>;

// Keeps newline and tab.
std::string drop_controls(std::string_view text);

// Adds to the last line, and begins another at each newline.
void append_text(Lines& lines, std::string_view text, Look look = {});
Lines to_lines(std::string_view text, Look look = {});
void append(Line& line, const Line& more);
std::size_t width_of(const Line& line);
void pad(Line& line, std::size_t width);
std::string repeat(std::string_view text, std::size_t times);

// Breaks at a space where it can.
Lines wrap(const Lines& lines, std::size_t width);

// What a box leaves for its content.
std::size_t inside_box(std::size_t width);
// As wide as its content and title need, up to `width`.
Lines box(const Lines& content, std::string_view title, Look border, std::size_t width);

// With escape sequences, and a newline after each line.
std::string paint(const Lines& lines);

}  // namespace nexa::stdlib::ui
