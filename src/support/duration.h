#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace nexa {

// Any longer wait or age is cut to this, so that microseconds cannot overflow.
constexpr double century_seconds = 100 * 365.25 * 86400;

constexpr double in_seconds(std::chrono::duration<double> duration) {
  return duration.count();
}

// Of text such as `250ms`, `2s`, `5m`, `1.5h` or `30d`. Nothing if it is negative or has no such unit.
std::optional<double> parse_seconds(std::string_view text);

}  // namespace nexa
