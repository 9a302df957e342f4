#pragma once

#include <cstddef>
#include <functional>
#include <map>

#include "io/loop.h"

namespace nexa::run {

// An attachment: places where a resume stops replaying to ask whether the rest of the journal still holds.
// All tasks stand still meanwhile, so asking changes no race. A mere replay asks nothing.
struct ReplayChecks {
  // True has the journal rewound to that place, and the run go on live from there. No write may lie after it.
  using Verdict = std::function<void(bool rewinds)>;
  // Gives its verdict once, perhaps before it returns.
  using Check = std::function<io::Pending(const Verdict&)>;

  // By the number of an entry that is a delivery.
  std::map<std::size_t, Check> before_entry;
};

}  // namespace nexa::run
