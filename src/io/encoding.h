#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Bytes as digits.
namespace nexa::io {

// Two lower-case digits for each byte.
std::string to_hex(std::string_view bytes);
// For digits that are known to be well formed.
std::string from_hex(std::string_view digits);

// In the standard alphabet, with padding.
std::string to_base64(std::string_view bytes);
std::size_t base64_size(std::size_t byte_count);

struct Base64Prefix {
  std::string bytes;
  std::size_t digit_count = 0;
};
// Stops at padding, or at whatever else is no digit.
Base64Prefix read_base64(std::string_view digits);

}  // namespace nexa::io
