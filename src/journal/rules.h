#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "journal/store.h"

// What every kind of store does alike.
namespace nexa::journal {

// The status to show for a run that was stored as `Running` or `Interrupted`.
inline Status status_of_live_run(bool is_owned) {
  return is_owned ? Status::Running : Status::Interrupted;
}

inline bool depends_on_owner(Status status) {
  return status == Status::Running || status == Status::Interrupted;
}

// When a worker may claim the run, once it has no owner. A run in a queue is due at once if it is unfinished
// and has a message that it has not seen, or if it was running and names no later time.
std::optional<std::int64_t> due_time(const RunSummary& summary, bool has_unseen_message);

// Ignores the filter's limit and `older_than`.
bool matches(const RunFilter& filter, const RunRecord& run);

bool is_prunable(const RunSummary& summary, std::int64_t before_us);

// Whether its expectations hold, and its runs' ids are free and distinct.
bool can_be_made(const Change& change, const std::function<std::optional<Record>(std::string_view key)>& find,
                 const std::function<bool(std::string_view run_id)>& is_taken);

// Throws StoreFailure for a key that some kind of store could not hold.
void check_keys(const RecordEdits& edits);

[[noreturn]] void throw_id_taken(std::string_view run_id);
[[noreturn]] void throw_owned(std::string_view run_id);
[[noreturn]] void throw_no_such_run(std::string_view run_id);

}  // namespace nexa::journal
