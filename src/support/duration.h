#pragma once

#include <optional>
#include <string_view>

namespace nexa {

// Of text such as `250ms`, `2s`, `5m`, `1.5h` or `30d`. Nothing if it is negative or has no such unit.
std::optional<double> parse_seconds(std::string_view text);

}  // namespace nexa
