// How a Run goes through its history, up to where it is live.

#include <fmt/core.h>

#include <algorithm>

#include "run/matching.h"
#include "run/replay_checks.h"
#include "run/rewind.h"
#include "run/run_internals.h"
#include "support/unicode.h"

namespace nexa::run {

vm::Routine<> Run::skip_repeated_input() {
  if (attachments_.get<InputSource>() != InputSource::Repeated) co_return;
  const std::vector<std::string> recorded = recorded_input(boundary_.history(), secrets_);
  for (std::size_t index = 0; index < recorded.size() && !is_parking_; ++index) {
    std::optional<bool> is_same;
    const io::Pending reading = world_.console.read_line([&](std::optional<std::string> line) {
      is_same = line && repair_utf8(std::move(*line)) == recorded[index];
      wake();
    });
    while (!is_same && !is_parking_) co_await next_wakening();
    if (is_same == false) {
      throw Fault{fmt::format("line {} of the input is not the one that the run read before", index + 1),
                  Fault::Kind::Refused};
    }
  }
}

vm::Routine<> Run::replay() {
  History& history = boundary_.history();
  const auto& checks = attachments_.get<ReplayChecks>().before_entry;
  // What a program prints after its last entry belongs to a replay, and otherwise to the live run.
  const auto has_tail = [&] {
    return is_only_replaying_ && (scheduler_.has_ready_task() || is_deadlocked());
  };
  while (!is_parking_ && (history.has_more() || has_tail())) {
    if (scheduler_.is_finished()) throw_mismatch(history, "ends before that");

    const journal::Entry* delivery = history.next_delivery();
    const bool breaks_in = delivery != nullptr && delivery->turn != 0;
    const std::int64_t turns_left =
        breaks_in ? static_cast<std::int64_t>(delivery->turn) - 1 - turns_taken_ : unlimited_turns;
    const bool is_due = turns_left <= 0 && delivery == &history.next();

    if (is_deadlocked()) {
      scheduler_.break_deadlock();
    } else if (scheduler_.has_ready_task() && !is_due) {
      if (run_slice(std::max<std::int64_t>(turns_left, 1))) co_await next_turn();
    } else if (!is_only_replaying_ && checks.contains(history.next_number())) {
      co_await check_rest_of_journal();
    } else {
      deliver(boundary_.take_recorded());
    }
  }
}

vm::Routine<> Run::check_rest_of_journal() {
  History& history = boundary_.history();
  const auto check = attachments_.get<ReplayChecks>().before_entry.extract(history.next_number());
  std::optional<bool> rewinds;
  const io::Pending checking = check.mapped()([&](bool verdict) {
    rewinds = verdict;
    wake();
  });
  while (!rewinds && !is_parking_) co_await next_wakening();
  if (rewinds != true) co_return;

  std::vector<journal::Entry> entries = history.entries();
  for (const journal::Entry& entry :
       plan_rewind_to(history, check.key(), {.by = "recovery", .at = world_.loop.wall_time()})) {
    recorder_.append(entries.emplace_back(entry));
  }
  history = History{std::move(entries)};
  while (history.has_more()) history.advance();
}

}  // namespace nexa::run
