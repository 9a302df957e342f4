#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "journal/entry.h"
#include "value/objects.h"

namespace nexa::runtime {

// One row of a run's story: an effect with its outcome, or an event of the whole run.
struct TimelineStep {
  std::size_t number = 0;
  const journal::Entry* entry = nullptr;
  // Null if the entry is no opening, or the effect has not ended.
  const journal::Entry* outcome = nullptr;
  // `nexa retry` has taken it back.
  bool is_rewound = false;
};

std::vector<TimelineStep> make_timeline(const std::vector<journal::Entry>& entries);

// `{number, kind, id, name, time, location}`, and what its payload holds.
Value describe_entry(const journal::Entry& entry, std::size_t number);

}  // namespace nexa::runtime
