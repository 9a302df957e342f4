#pragma once

#include <cstdint>
#include <string>

namespace nexa {

// A place in a program as a person would name it. Lines and columns count from 1; line 0 is no place.
struct Location {
  std::string file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  bool operator==(const Location&) const = default;
};

}  // namespace nexa
