#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace nexa::stdlib {

// A date and time of day, as a clock in some zone shows it.
struct Moment {
  // What that clock shows, counted from 1970.
  std::chrono::microseconds shown{};
  // East of UTC. Nothing if the zone is not known.
  std::optional<std::chrono::seconds> offset;
  std::string zone_name;

  // ISO 8601: a date, a time of day or both. Raises a ValueError.
  static Moment parse(std::string_view text);
  // In this machine's zone.
  static Moment local(std::chrono::microseconds since_1970);

  // As `strftime` does, with `%f` for microseconds.
  std::string format(std::string_view pattern) const;
};

}  // namespace nexa::stdlib
