#include "journal/rules.h"

#include <fmt/core.h>

namespace nexa::journal {

bool matches(const RunFilter& filter, const RunRecord& run) {
  const Status status = run.summary.status;
  return filter.status.value_or(status) == status && !(filter.only_unfinished && is_finished(status)) &&
         (filter.program_path.empty() || filter.program_path == run.origin.program_path);
}

bool is_prunable(const RunSummary& summary, std::int64_t before_us) {
  return is_finished(summary.status) && summary.updated_us < before_us;
}

void throw_id_taken(std::string_view run_id) {
  throw Conflict(fmt::format("a run with the id {} exists already", run_id));
}

void throw_owned(std::string_view run_id) {
  throw Conflict(fmt::format("run {} is owned by a process that is still running", run_id));
}

void throw_no_such_run(std::string_view run_id) {
  throw StoreFailure(fmt::format("there is no run {}", run_id));
}

}  // namespace nexa::journal
