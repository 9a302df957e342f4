#include "lsp/positions.h"

#include <algorithm>
#include <cstdint>

namespace nexa::lsp {
namespace {

// Of the character that this byte starts.
std::size_t units_of(char byte) {
  const auto bits = static_cast<unsigned char>(byte);
  if (bits >= 0xF0) return 2;
  return (bits & 0xC0U) == 0x80U ? 0 : 1;
}

std::size_t count_in(const Value& position, std::string_view key) {
  const Value count = member(position, key);
  return count.is(Tag::Int) ? static_cast<std::size_t>(std::max<std::int64_t>(count.as_int(), 0)) : 0;
}

}  // namespace

Positions::Positions(std::string_view text) : text_(text) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    if (text[offset] == '\n' || (text[offset] == '\r' && text.substr(offset + 1, 1) != "\n"))
      line_starts_.push_back(offset + 1);
  }
}

std::size_t Positions::offset_of(const Value& position) const {
  const std::size_t line = count_in(position, "line");
  if (line >= line_starts_.size()) return text_.size();
  std::size_t offset = line_starts_[line];
  for (std::size_t left = count_in(position, "character"); offset < text_.size(); ++offset) {
    const char byte = text_[offset];
    if (byte == '\n' || byte == '\r' || units_of(byte) > left) break;
    left -= units_of(byte);
  }
  return offset;
}

Value Positions::position_of(std::size_t offset) const {
  const auto line = std::ranges::upper_bound(line_starts_, offset) - 1;
  std::size_t units = 0;
  for (const char byte : text_.substr(*line, offset - *line)) units += units_of(byte);
  return make_map({{"line", line - line_starts_.begin()}, {"character", units}});
}

Value Positions::range_of(std::size_t begin, std::size_t end) const {
  return make_map({{"start", position_of(begin)}, {"end", position_of(end)}});
}

}  // namespace nexa::lsp
