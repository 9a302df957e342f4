#pragma once

#include <cstdint>
#include <string>

#include "support/location.h"

namespace nexa::journal {

// The numbers are stored. Never change or reuse one.
enum class EntryKind : std::uint8_t {
  // Written by a task as it runs.
  Observed = 1,  // The clock, a random number or the environment gave this value.
  Started = 2,   // A model request, timer or wait has begun.
  Intent = 3,    // A write is about to begin. It is on the disk before the write starts.

  // Delivered to the run, one at a time, when no task can go on.
  Succeeded = 10,
  Failed = 11,
  Unknown = 12,     // A write ended, and nobody can tell whether it happened.
  CalledBack = 13,  // An effect under way asks the program to call one of its functions.
  Expired = 14,     // The deadline of an agent call has passed.
  Stopped = 15,     // The run was cancelled, or is out of time.
  Paused = 16,      // The owner let go of the run here, so prints up to this point have been seen.
  Rewound = 17,     // `nexa retry` took back some of the entries before this one.

  // An outcome that the run has not been given yet, because it was being parked or rewound.
  Held = 18,
};

struct Entry {
  EntryKind kind = EntryKind::Observed;
  // The effect's path in the run, such as `2.1.4`. Empty if the entry concerns the whole run.
  std::string effect_id;
  // What kind of effect it is, such as `http.post`.
  std::string name;
  // A hash of the name and the program-level arguments.
  std::uint64_t fingerprint = 0;
  // JSON, whose shape depends on the kind. Holds only what is new, and never a secret.
  std::string payload;
  // For people to read. Replay never compares it.
  Location location;
  std::int64_t wall_time_us = 0;
  // For how long the run had been at work: time spent suspended or dead is left out.
  std::int64_t active_time_us = 0;
  // Not 0 if the entry broke into a busy loop: the turns taken since the delivery before it.
  std::uint64_t turn = 0;

  bool operator==(const Entry&) const = default;
};

}  // namespace nexa::journal
