#pragma once

#include <cstddef>

// docs/limits.md states these for users. Work that would pass one is refused before it begins.
namespace nexa::limits {

inline constexpr std::size_t string_bytes = std::size_t{256} << 20;
inline constexpr std::size_t container_items = std::size_t{32} << 20;
inline constexpr std::size_t integer_bits = std::size_t{4} << 20;
// For displaying, ordering, hashing and JSON. Equality and destruction work at any depth.
inline constexpr std::size_t nesting = 1000;

}  // namespace nexa::limits
