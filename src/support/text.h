#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Helpers for ASCII syntax such as headers, options and names. Nexa's own `str` methods know Unicode.
namespace nexa {

std::string_view trim(std::string_view text);

// What stands before and after the first `separator`; all of the text and nothing if there is none.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator);

// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

std::string replace_all(std::string_view text, std::string_view pattern, std::string_view replacement);

template <class Parts>
std::string join(const Parts& parts, std::string_view separator) {
  std::string joined;
  std::string_view next_separator;
  for (const auto& part : parts) {
    joined.append(next_separator).append(part);
    next_separator = separator;
  }
  return joined;
}

}  // namespace nexa
