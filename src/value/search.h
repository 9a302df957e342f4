#pragma once

#include <cstring>
#include <string_view>

#include "value/meter.h"

namespace nexa {

// As `text.find(part, from)`, which is quadratic at its worst where this is linear.
inline std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0) {
  if (from >= text.size()) return text.find(part, from);
  std::size_t offset = std::string_view::npos;
  if (part.size() <= 1) {
    offset = text.find(part, from);
  } else if (const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size())) {
    offset = static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
  }
  meter::spend_on_bytes(offset == std::string_view::npos ? text.size() - from : offset - from + part.size());
  return offset;
}

}  // namespace nexa
