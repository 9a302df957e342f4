#pragma once

#include <string>
#include <string_view>

namespace nexa {

// `%41` becomes `A`. A `%` without two hex digits stays as it is. The result may be any bytes.
std::string percent_decode(std::string_view text);

}  // namespace nexa
