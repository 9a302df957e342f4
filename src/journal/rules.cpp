#include "journal/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "support/unicode.h"

namespace nexa::journal {

std::optional<std::int64_t> due_time(const RunSummary& summary, bool has_unseen_message) {
  if (has_unseen_message && !is_finished(summary.status)) return 0;
  return depends_on_owner(summary.status) ? summary.due_us.value_or(0) : summary.due_us;
}

bool matches(const RunFilter& filter, const RunRecord& run) {
  const Status status = run.summary.status;
  return filter.status.value_or(status) == status && !(filter.only_unfinished && is_finished(status)) &&
         (run.summary.began_write || !filter.only_begun_to_write) &&
         (filter.program_path.empty() || filter.program_path == run.origin.program_path);
}

bool is_prunable(const RunSummary& summary, std::int64_t before_us) {
  return is_finished(summary.status) && !summary.due_us && summary.updated_us < before_us;
}

bool can_be_made(const Change& change, const std::function<std::optional<Record>(std::string_view key)>& find,
                 const std::function<bool(std::string_view run_id)>& is_taken) {
  for (const Expectation& expected : change.expected) {
    const std::optional<Record> found = find(expected.key);
    if (found ? found->value != expected.value : expected.value.has_value()) return false;
  }
  std::set<std::string_view> ids;
  return std::ranges::all_of(change.runs, [&](const NewRun& run) {
    return ids.insert(run.origin.id).second && !is_taken(run.origin.id);
  });
}

void check_keys(const RecordEdits& edits) {
  for (const Record& record : edits.put) {
    if (record.key.empty() || record.key.size() > longest_record_key ||
        record.key.find('\0') != std::string::npos || find_invalid_utf8(record.key)) {
      throw StoreFailure(fmt::format("a name in the store is 1 to {} bytes of text", longest_record_key));
    }
  }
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
