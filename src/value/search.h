#pragma once

#include <cstring>
#include <string_view>

namespace nexa {

// As `text.find(part, from)`, which is quadratic at its worst where this is linear.
inline std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0) {
  if (part.size() <= 1 || from >= text.size()) return text.find(part, from);
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

}  // namespace nexa
