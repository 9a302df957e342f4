#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "syntax/token.h"

namespace nexa::stdlib {

// Keeps what RFC 3986 calls unreserved, and the bytes of `also_kept`.
inline std::string percent_encode(std::string_view text, std::string_view also_kept = {}) {
  std::string encoded;
  for (const char byte : text) {
    if (is_word_byte(byte) || byte == '-' || byte == '.' || byte == '~' ||
        also_kept.find(byte) != also_kept.npos) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

}  // namespace nexa::stdlib
