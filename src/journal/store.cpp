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

}  // namespace nexa::journal
