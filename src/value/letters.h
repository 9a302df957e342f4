#pragma once

#include <string>
#include <string_view>

// Unicode's classes and cases, as Python's `str` has them. One letter may become several: ß gives SS.
namespace nexa::letters {

bool is_wide_space(char32_t code_point);
inline bool is_space(char32_t code_point) {
  if (code_point >= 0x80) return is_wide_space(code_point);
  return (code_point >= '\t' && code_point <= '\r') || (code_point >= 0x1C && code_point <= ' ');
}
bool is_alphabetic(char32_t code_point);
bool is_digit(char32_t code_point);
bool is_alphanumeric(char32_t code_point);

// Whether there is a letter of that case, and none of another.
bool is_upper(std::string_view text);
bool is_lower(std::string_view text);

std::string upper(std::string_view text);
std::string lower(std::string_view text);
std::string fold(std::string_view text);
// A capital for each word, or for the first character only.
std::string title(std::string_view text);
std::string capitalize(std::string_view text);

}  // namespace nexa::letters
