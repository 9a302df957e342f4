#pragma once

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

// Ignores the filter's limit.
bool matches(const RunFilter& filter, const RunRecord& run);

bool is_prunable(const RunSummary& summary, std::int64_t before_us);

[[noreturn]] void throw_id_taken(std::string_view run_id);
[[noreturn]] void throw_owned(std::string_view run_id);
[[noreturn]] void throw_no_such_run(std::string_view run_id);

}  // namespace nexa::journal
