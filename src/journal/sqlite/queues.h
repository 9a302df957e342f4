#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "journal/sqlite/database.h"
#include "journal/sqlite/format.h"

// Reads the index of due runs. Each call belongs inside a transaction.
namespace nexa::journal::sqlite {

// As nexa_runs holds it: 0 for no queue.
std::int64_t queue_number(std::string_view queue);

// The free ones, in the order in which they are claimed.
std::vector<RunNumber> due_runs(Database& database, const std::function<bool(RunNumber)>& is_free,
                                const std::vector<std::string>& queues, std::int64_t now_us,
                                std::size_t limit);
std::optional<std::int64_t> first_due_after(Database& database, const std::vector<std::string>& queues,
                                            std::int64_t now_us);

}  // namespace nexa::journal::sqlite
