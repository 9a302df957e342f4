#include "support/unicode.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace nexa {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

bool is_ascii(char byte) {
  return static_cast<unsigned char>(byte) < 0x80;
}

// The length of the sequence at `offset`, or a negative number if it is malformed.
utf8proc_ssize_t decode(std::string_view bytes, std::size_t offset, utf8proc_int32_t& code_point) {
  return utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data() + offset),
                          static_cast<utf8proc_ssize_t>(bytes.size() - offset), &code_point);
}

}  // namespace

std::optional<std::size_t> find_invalid_utf8(std::string_view bytes) {
  std::size_t offset = 0;
  while (offset < bytes.size()) {
    if (is_ascii(bytes[offset])) {
      ++offset;
      continue;
    }
    utf8proc_int32_t code_point = 0;
    const utf8proc_ssize_t length = decode(bytes, offset, code_point);
    if (length < 0) return offset;
    offset += static_cast<std::size_t>(length);
  }
  return std::nullopt;
}

std::string repair_utf8(std::string bytes) {
  std::string repaired;
  std::string_view rest = bytes;
  while (const auto invalid = find_invalid_utf8(rest)) {
    repaired.append(rest.substr(0, *invalid)).append(replacement_character);
    rest.remove_prefix(*invalid + 1);
  }
  if (repaired.empty()) return bytes;
  repaired.append(rest);
  return repaired;
}

char32_t next_wide_code_point(std::string_view text, std::size_t& offset) {
  utf8proc_int32_t code_point = 0;
  const utf8proc_ssize_t length = decode(text, offset, code_point);
  offset += length < 0 ? 1 : static_cast<std::size_t>(length);
  return length < 0 ? U'\uFFFD' : static_cast<char32_t>(code_point);
}

void append_code_point(std::string& text, char32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
}

std::size_t count_code_points(std::string_view text) {
  const auto starts_code_point = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; };
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_code_point));
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t offset = 0; offset < text.size();) {
    const auto code_point = static_cast<utf8proc_int32_t>(next_code_point(text, offset));
    width += static_cast<std::size_t>(utf8proc_charwidth(code_point));
  }
  return width;
}

std::string escape_controls(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  for (std::size_t offset = 0; offset < text.size();) {
    const char32_t code_point = next_code_point(text, offset);
    const bool is_control = code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0);
    if (is_control && code_point != '\n' && code_point != '\t') {
      escaped += fmt::format("\\u{:04x}", static_cast<unsigned>(code_point));
    } else {
      append_code_point(escaped, code_point);
    }
  }
  return escaped;
}

}  // namespace nexa
