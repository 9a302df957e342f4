#include "journal/store.h"

#include <algorithm>
#include <array>

namespace nexa::journal {
namespace {

// In the order of Status.
constexpr std::array<std::string_view, 10> status_names = {
    "running",   "interrupted", "waiting_approval", "waiting",   "outcome_unknown",
    "completed", "failed",      "budget_exhausted", "timed_out", "cancelled",
};

}  // namespace

std::string_view name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

std::optional<Status> parse_status(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end()) {
    return std::nullopt;
  }
  return static_cast<Status>(found - status_names.begin());
}

bool is_finished(Status status) {
  return status >= Status::Completed;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the stores that are lazy keep it.
std::unique_ptr<Lease> Store::create_lazily(NewRun run) {
  return create(run.origin, *run.sources);
}

bool change_and_wait(Store& store, io::Loop& loop, Change change) {
  std::optional<ChangeResult> result;
  const io::Pending changing =
      store.change(std::move(change), [&](ChangeResult ended) { result = std::move(ended); });
  loop.run_until([&] { return result.has_value(); });
  if (result->failure) throw StoreFailure(*result->failure);
  return result->is_made;
}

}  // namespace nexa::journal
