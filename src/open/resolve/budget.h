#pragma once

#include <cstdint>
#include <optional>

#include "io/loop.h"

namespace nexa::open {

inline constexpr std::int64_t most_model_calls = 100;
inline constexpr double longest_timeout_seconds = 3600;

// For a whole command. Each of its runs takes what it has spent off the first two.
struct Budget {
  std::int64_t max_model_calls = 4;
  std::int64_t max_tokens = 20'000;
  std::int64_t max_output_tokens = 4096;
  double timeout_seconds = 120;
  // On the steady clock. It is set when the first run begins.
  std::optional<io::Duration> deadline;
};

}  // namespace nexa::open
