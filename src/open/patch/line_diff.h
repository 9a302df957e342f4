#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace nexa::open {

// A stretch of old lines, and the new lines in its place. Either may be empty.
struct Replacement {
  std::size_t old_begin = 0;
  std::size_t old_end = 0;
  std::size_t new_begin = 0;
  std::size_t new_end = 0;
};

// In order, with at least one common line between two of them. They are as few lines as can be, unless
// finding those would take long: the time is bounded whatever the texts are.
std::vector<Replacement> compare_lines(std::span<const std::string_view> before,
                                       std::span<const std::string_view> after);

}  // namespace nexa::open
