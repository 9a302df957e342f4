#include "journal/sqlite/queues.h"

#include <algorithm>
#include <set>

#include "io/digest.h"
#include "journal/store.h"

namespace nexa::journal::sqlite {
namespace {

constexpr auto lowest_priority = static_cast<std::int64_t>(Priority::Low);

}  // namespace

std::int64_t queue_number(std::string_view queue) {
  return queue.empty() ? 0 : static_cast<std::int64_t>(io::hash64(queue) | 1U);
}

std::vector<RunNumber> due_runs(Database& database, const std::function<bool(RunNumber)>& is_free,
                                const std::vector<std::string>& queues, std::int64_t now_us,
                                std::size_t limit) {
  std::vector<RunNumber> runs;
  for (std::int64_t priority = 0; priority <= lowest_priority && runs.size() < limit; ++priority) {
    std::set<std::pair<std::int64_t, RunNumber>> by_due_time;
    for (const std::string& queue : queues) {
      Query rows = database.query(
          "SELECT due, number FROM nexa_runs WHERE queue = ? AND priority = ? AND due <= ? ORDER BY due, "
          "number",
          queue_number(queue), priority, now_us);
      for (std::size_t found = runs.size(); found < limit && rows.next();) {
        if (!is_free(rows.integer(1))) continue;
        by_due_time.emplace(rows.integer(0), rows.integer(1));
        ++found;
      }
    }
    for (const auto& [due, run] : by_due_time) {
      if (runs.size() < limit) runs.push_back(run);
    }
  }
  return runs;
}

std::optional<std::int64_t> first_due_after(Database& database, const std::vector<std::string>& queues,
                                            std::int64_t now_us) {
  std::optional<std::int64_t> first;
  for (const std::string& queue : queues) {
    for (std::int64_t priority = 0; priority <= lowest_priority; ++priority) {
      Query row = database.query(
          "SELECT due FROM nexa_runs WHERE queue = ? AND priority = ? AND due > ? ORDER BY due LIMIT 1",
          queue_number(queue), priority, now_us);
      if (row.next()) first = std::min(row.integer(0), first.value_or(row.integer(0)));
    }
  }
  return first;
}

}  // namespace nexa::journal::sqlite
