#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nexa {

// A path of a `server` declaration, such as `/orders/{id: int}`.
struct RoutePattern {
  struct Segment {
    enum class Kind : std::uint8_t { Literal, Text, Int, Float };

    Kind kind = Kind::Literal;
    // The literal, or the parameter's name.
    std::string text;
  };

  // Without the empty ones.
  std::vector<Segment> segments;
  // Empty unless the pattern is malformed.
  std::string flaw;
};

RoutePattern parse_route_pattern(std::string_view text);

// A path under a group's prefix.
std::string join_route(std::string_view prefix, std::string_view path);

}  // namespace nexa
