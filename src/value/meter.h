#pragma once

#include <cstddef>
#include <cstdint>

// Fuel and memory, for a process that exists only to run code that nobody trusts. Running out of either ends
// that process on the spot, so no program can catch it and no native code has to survive it.
// Every other process leaves the meter off, and pays one untaken branch wherever work is counted.
namespace nexa::meter {

enum class Resource : std::uint8_t { Fuel, Memory };

// One unit of fuel is an instruction, an item visited, or so many bytes read or allocated.
inline constexpr std::size_t bytes_per_unit = 32;

struct Allowance {
  std::int64_t fuel = 0;
  std::int64_t memory_bytes = 0;
  // Must not return. The meter is off when it is called.
  void (*on_exhausted)(Resource) = nullptr;
};

namespace detail {
// Process-wide, because the allocator has nowhere else to look.
inline constinit Allowance left;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
}  // namespace detail

// The process must have a single thread.
inline void start(const Allowance& allowance) {
  detail::left = allowance;
}
inline void stop() {
  detail::left = {};
}
inline bool is_on() {
  return detail::left.on_exhausted != nullptr;
}
inline std::int64_t memory_left() {
  return detail::left.memory_bytes;
}

// Does nothing while the meter is off.
void exhaust(Resource resource);

inline void spend(std::size_t units) {
  if (is_on()) [[unlikely]] {
    if (units > static_cast<std::size_t>(detail::left.fuel)) exhaust(Resource::Fuel);
    detail::left.fuel -= static_cast<std::int64_t>(units);
  }
}
inline void spend_on_bytes(std::size_t bytes) {
  spend(bytes / bytes_per_unit);
}

// The executable's allocator calls these while the meter is on.
void count_allocation(std::size_t bytes);
void count_release(std::size_t bytes);

}  // namespace nexa::meter
