// What a Run says of itself: its summary in the store, and its report at the end of a stay.

#include <algorithm>
#include <utility>

#include "journal/rules.h"
#include "run/payload.h"
#include "run/run.h"
#include "value/display.h"

namespace nexa::run {
namespace {

using journal::EntryKind;
using journal::Status;
using namespace std::chrono_literals;

// How stale a running run's summary may be. Writing it at every change would be quadratic in pending items.
constexpr io::Duration pending_interval = 50ms;
constexpr io::Duration usage_interval = 1s;

// Of a suspended run. One that was running is due as soon as it has no owner.
std::optional<std::int64_t> first_deadline(const Report& report) {
  if (journal::depends_on_owner(report.status) || is_finished(report.status)) return std::nullopt;
  std::optional<std::int64_t> first;
  for (const PendingItem& item : report.pending) {
    if (item.deadline_us != 0) first = std::min(item.deadline_us, first.value_or(item.deadline_us));
  }
  return first;
}

}  // namespace

vm::Routine<> Run::conclude(Status status) {
  if (scheduler_.is_finished()) {
    scheduler_.warn_of_unseen_failures();
  } else if (scheduler_.has_shown()) {
    Arrival pause{.kind = EntryKind::Paused};
    boundary_.record(pause, break_in_turn());
  }
  if (has_unlistable_item()) co_await commit(true);

  Report report = make_report(status);
  try {
    if (shows_result_ && !scheduler_.has_printed() && !report.result.is_null())
      report.shown_result = display(report.result);
    secrets_.notice(report.error);
    if (recorder_.is_durable()) {
      secrets_.notice(report.result);
      set_summary(report);
    }
  } catch (const Raised& unshowable) {
    report = {.status = Status::Failed,
              .error = describe_error(unshowable.error),
              .usage = report.usage,
              .limits = report.limits};
    set_summary(report);
  }
  if (!is_only_replaying_) co_await commit(recorder_.began_write() || !is_finished(report.status));
  trace_.end(report, world_, secrets_);

  // Nothing else in it can hold a secret.
  if (report.error.is_null() && report.pending.empty() && report.stop_reason.empty()) {
    ending_.report = std::move(report);
    co_return;
  }
  Value result = std::exchange(report.result, {});
  std::optional<std::string> shown_result = std::exchange(report.shown_result, {});
  ending_.report =
      read_report({.status = report.status, .detail = encode_payload(to_value(report), secrets_)});
  ending_.report.result = std::move(result);
  ending_.report.shown_result = std::move(shown_result);
}

Report Run::make_report(Status status) {
  Report report{.status = status, .usage = usage(), .limits = boundary_.budget().limits()};
  for (const auto& [number, exchange] : boundary_.awaited()) {
    if (!exchange->outcome && is_listable(*exchange)) report.pending.push_back(*exchange->awaited);
  }
  const std::optional<RunStop>& stop = scheduler_.run_stop();
  if (stop) report.stop_reason = stop->reason;
  if (status != Status::Completed) return report;

  const vm::Completion& completion = scheduler_.completion();
  if (stop) {
    report.status = stop->status;
    report.exit_code = stop->exit_code;
  } else if (completion.failed) {
    report.status = Status::Failed;
    report.error = describe_error(completion.value);
    report.failed_task = scheduler_.origin_of(completion.value);
  } else {
    report.result = completion.value;
  }
  return report;
}

// An id is an entry's number. Were that entry lost in a power cut, the id could come to name another call.
bool Run::is_listable(const Exchange& awaited) const {
  return !awaited.awaited->is_answered_by_id() || awaited.number <= recorder_.synced_count() ||
         is_only_replaying_;
}

bool Run::has_unlistable_item() const {
  return !std::ranges::all_of(boundary_.awaited(),
                              [&](const auto& wait) { return is_listable(*wait.second); });
}

bool Run::is_summary_due() const {
  if (!summarised_ || summarised_->began_write != recorder_.began_write()) return true;
  if (recorder_.has_summary()) return false;
  if (summarised_->lacks_item) return true;
  const io::Duration age = world_.loop.steady_time() - summarised_->time;
  if (summarised_->awaited_changes != boundary_.awaited_changes()) return age >= pending_interval;
  return recorder_.has_work() && age > usage_interval;
}

// The run is about to sleep, perhaps for long, and its summary does not list what it now waits for.
void Run::wake_for_summary() {
  if (summarised_ && summarised_->awaited_changes != boundary_.awaited_changes()) {
    summary_timer_ = world_.loop.after(pending_interval, [this] { wake(); });
  }
}

void Run::set_summary(const Report& report) {
  recorder_.set_summary({.status = report.status,
                         .detail = encode_payload(to_value(report), secrets_),
                         .updated_us = world_.loop.wall_time().count(),
                         .due_us = first_deadline(report),
                         .last_message_seen = inbox_.last_seen()});
  summarised_ = {world_.loop.steady_time(), boundary_.awaited_changes(), recorder_.began_write(),
                 has_unlistable_item()};
}

}  // namespace nexa::run
