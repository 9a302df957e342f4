#pragma once

#include <cstddef>
#include <string_view>

// docs/limits.md states these for users. Work that would pass one is refused before it begins.
namespace nexa::limits {

inline constexpr std::size_t string_bytes = std::size_t{256} << 20;
inline constexpr std::size_t container_items = std::size_t{32} << 20;
inline constexpr std::size_t integer_bits = std::size_t{4} << 20;
// For displaying, ordering, hashing and JSON. Equality and destruction work at any depth.
inline constexpr std::size_t nesting = 1000;

// The first three raise an OverflowError, and the last a RecursionError.
[[noreturn]] void refuse_string();
[[noreturn]] void refuse_container();
[[noreturn]] void refuse_integer();
// `purpose` completes "nested too deeply to ...".
[[noreturn]] void refuse_nesting(std::string_view purpose);

inline void check_string(std::size_t bytes) {
  if (bytes > string_bytes) refuse_string();
}

inline void check_container(std::size_t items) {
  if (items > container_items) refuse_container();
}

// A product that stays past every limit instead of wrapping round.
inline std::size_t times(std::size_t count, std::size_t each) {
  constexpr std::size_t beyond = std::size_t{1} << 60;
  return each != 0 && count > beyond / each ? beyond : count * each;
}

}  // namespace nexa::limits
