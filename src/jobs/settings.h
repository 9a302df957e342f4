#pragma once

#include <optional>
#include <string_view>

#include "jobs/job.h"
#include "value/objects.h"

namespace nexa::jobs {

// What a declaration and the options of one call say about a new job.
struct Settings {
  journal::Priority priority = journal::Priority::Normal;
  std::int64_t max_retries = 3;
  double timeout_seconds = 30;
  Backoff backoff;
  bool is_unique = false;
  io::Duration unique_for = std::chrono::hours{1};
  std::optional<io::Duration> expires_in;
};

// Both are maps. Raises a ValueError that names what is wrong.
Settings read_settings(const Value& declared, const Value& options);

// A number, or text such as `90`, `250ms` or `2h`. Raises a ValueError, naming `what`.
io::Duration read_duration(const Value& value, std::string_view what);

}  // namespace nexa::jobs
