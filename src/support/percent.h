#pragma once

#include <string>
#include <string_view>

namespace nexa {

// `%41` becomes `A`. A `%` without two hex digits stays as it is. The result may be any bytes.
std::string percent_decode(std::string_view text);

// Keeps what RFC 3986 calls unreserved, and the bytes of `also_kept`.
std::string percent_encode(std::string_view text, std::string_view also_kept = {});

}  // namespace nexa
