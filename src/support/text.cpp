#include "support/text.h"

namespace nexa {
namespace {

std::string shift_letters(std::string_view text, char from_first, char to_first) {
  std::string shifted{text};
  for (char& letter : shifted) {
    // Without a branch, which the processor could not predict.
    const bool is_letter = static_cast<unsigned char>(letter - from_first) < 26;
    letter = static_cast<char>(letter + (static_cast<int>(is_letter) * (to_first - from_first)));
  }
  return shifted;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view white_space = " \t\n\r\f\v";
  const std::size_t first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator) {
  const std::size_t found = text.find(separator);
  if (found == std::string_view::npos) return {text, {}};
  return {text.substr(0, found), text.substr(found + separator.size())};
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (auto found = text.find(separator); found != std::string_view::npos; found = text.find(separator)) {
    parts.push_back(text.substr(0, found));
    text.remove_prefix(found + separator.size());
  }
  parts.push_back(text);
  return parts;
}

std::string to_lower(std::string_view text) {
  return shift_letters(text, 'A', 'a');
}

std::string to_upper(std::string_view text) {
  return shift_letters(text, 'a', 'A');
}

std::string replace_all(std::string_view text, std::string_view pattern, std::string_view replacement) {
  return join(split(text, pattern), replacement);
}

}  // namespace nexa
