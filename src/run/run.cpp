#include "run/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "journal/rules.h"
#include "run/farewells.h"
#include "run/matching.h"
#include "run/payload.h"
#include "run/quick_read.h"
#include "run/replay_checks.h"
#include "run/rewind.h"
#include "run/waits.h"
#include "support/unicode.h"
#include "value/display.h"

namespace nexa::run {
namespace {

using journal::EntryKind;
using journal::Status;
using namespace std::chrono_literals;

// For how long a busy run keeps the thread before the loop, and with it every other run, has a turn.
constexpr io::Duration time_slice = 2ms;
constexpr std::int64_t longest_slice_turns = 1 << 14;
constexpr std::int64_t unlimited_turns = std::numeric_limits<std::int64_t>::max();
// How stale a running run's summary may be. Writing it at every change would be quadratic in pending items.
constexpr io::Duration pending_interval = 50ms;
constexpr io::Duration usage_interval = 1s;
// For the farewells of a run that has been told to stop.
constexpr io::Duration hurried_leave = 300ms;

Status waiting_status(const Boundary& boundary) {
  const auto waits_for = [&](std::string_view kind) {
    return std::ranges::any_of(boundary.awaited(),
                               [&](const auto& wait) { return wait.second->awaited->kind == kind; });
  };
  if (waits_for("unknown")) return Status::OutcomeUnknown;
  return waits_for("approval") ? Status::WaitingApproval : Status::Waiting;
}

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

struct Run::Wakening {
  Run& run;
  bool comes_by_itself = false;

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> sleeper) const {
    run.sleeper_ = sleeper;
    if (comes_by_itself) run.wake();
  }
  void await_resume() const { run.last_yield_ = run.world_.loop.steady_time(); }
};

Run::Run(const World& world, Secrets& secrets, RunSetup setup)
    : world_{world},
      secrets_{secrets},
      is_only_replaying_{!setup.recorder},
      shows_result_{setup.shows_result},
      recorder_{setup.recorder ? std::move(*setup.recorder) : Recorder{nullptr}},
      boundary_{world,     secrets,      setup.nonce,       std::move(setup.history),
                recorder_, setup.limits, [this] { wake(); }},
      inbox_{recorder_, boundary_, secrets},
      instance_{std::move(setup.program)},
      scheduler_{
          {world, secrets, attachments_, boundary_, instance_}, std::move(setup.entry), is_only_replaying_} {
  attachments_.get<InputSource>() = setup.input;
  if (setup.trace.sink != nullptr && !is_only_replaying_)
    trace_.begin(std::move(setup.trace), setup.nonce, boundary_, recorder_);
}

void Run::start(std::function<void(Ending)> ended) {
  ended_ = std::move(ended);
  driver_ = drive();
  driver_.start();
}

void Run::cancel() {
  boundary_.arrive(make_stop_arrival(Status::Cancelled, "the run was cancelled"));
  is_parking_ |= is_only_replaying_;
}

void Run::park() {
  is_parking_ = true;
  wake();
}

vm::Routine<> Run::drive() {
  co_await next_turn();
  try {
    co_await skip_repeated_input();
    co_await replay();
    if (boundary_.is_replaying() || (is_only_replaying_ && !scheduler_.is_finished())) {
      ending_.report = make_report(Status::Interrupted);
    } else {
      Status status = Status::Completed;
      if (!is_only_replaying_) status = co_await go_on();
      co_await conclude(status);
      if (!is_only_replaying_) attachments_.get<Farewells>().recorded_status = ending_.report.status;
    }
  } catch (const Fault& fault) {
    ending_.fault = Fault{secrets_.redact_text(fault.what()), fault.kind()};
  } catch (const std::bad_alloc&) {
    ending_.fault = Fault{"out of memory"};
  } catch (const std::exception& failure) {
    ending_.fault = Fault{secrets_.redact_text(failure.what())};
  } catch (const Raised& raised) {
    ending_.fault =
        Fault{secrets_.redact_text("the journal cannot be read: " + raised.error.as_error().message)};
  }
  if (ending_.fault) ending_.report = {.status = Status::Interrupted, .usage = usage()};
  ending_.is_stored = recorder_.is_durable();
  ending_.last_message_seen = inbox_.last_seen();

  // The next owner must not find this one's writes still under way.
  scheduler_.release_tasks();
  world_.console.flush();
  summary_timer_.reset();
  timeout_.reset();
  co_await take_leave();
  recorder_.release();
  wakening_ = world_.loop.defer([this] { std::exchange(ended_, nullptr)(std::move(ending_)); });
}

vm::Routine<> Run::take_leave() {
  std::size_t finished = 0;
  std::vector<io::Pending> farewells;
  for (const Farewells::Farewell& farewell : attachments_.get<Farewells>().due) {
    farewells.push_back(farewell([&] {
      ++finished;
      wake();
    }));
  }
  const Status status = ending_.report.status;
  io::Pending patience;
  while (finished < farewells.size()) {
    if (!patience &&
        (status == Status::Cancelled || status == Status::TimedOut || boundary_.has_urgent_arrival())) {
      patience = world_.loop.after(hurried_leave, [&] {
        finished = farewells.size();
        wake();
      });
    }
    co_await next_wakening();
  }
}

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

// Gives Completed for any ending that the tasks reach by themselves.
vm::Routine<Status> Run::go_on() {
  begin_live_work();
  QuickRead quick_read{boundary_, recorder_, world_.loop, [this] { wake(); }};
  while (!scheduler_.is_finished()) {
    if (std::exchange(is_poll_due_, false)) inbox_.poll();

    if (is_deadlocked()) {
      scheduler_.break_deadlock();
    } else if (is_parking_) {
      co_return co_await wind_down();
    } else if (std::optional<Arrival> arrival = next_arrival()) {
      boundary_.record(*arrival, break_in_turn());
      co_await commit(false);
      quick_read.note_commit();
      deliver(*arrival);
      boundary_.start_reads();
    } else if (scheduler_.has_ready_task()) {
      if (!run_slice(unlimited_turns)) continue;
      co_await commit_and_start();
      co_await next_turn();
    } else if (recorder_.is_durable() && ((recorder_.has_work() && !quick_read.is_waiting()) ||
                                          boundary_.has_unstarted() || is_summary_due())) {
      if (is_summary_due() || !quick_read.start()) co_await commit_and_start();
    } else if (!boundary_.is_only_awaiting_operators()) {
      world_.console.flush();
      wake_for_summary();
      co_await next_wakening();
    } else if (!inbox_.poll()) {
      co_return waiting_status(boundary_);
    }
  }
  co_return Status::Completed;
}

void Run::begin_live_work() {
  boundary_.go_live();
  recorder_.on_message([this] {
    is_poll_due_ = true;
    wake();
  });
  inbox_.poll();
  if (const std::optional<double> seconds = boundary_.budget().limits().timeout_seconds) {
    timeout_ =
        at_active_time(world_.loop, boundary_.clock(), to_duration(*seconds, "--timeout"), [this, seconds] {
          boundary_.arrive(make_stop_arrival(Status::TimedOut,
                                             fmt::format("the run took longer than its {} s", *seconds)));
        });
  }
}

// The run is about to sleep, perhaps for long, and its summary does not list what it now waits for.
void Run::wake_for_summary() {
  if (summarised_ && summarised_->awaited_changes != boundary_.awaited_changes()) {
    summary_timer_ = world_.loop.after(pending_interval, [this] { wake(); });
  }
}

// An outcome is delivered only when no task can go on. A stop or an expiry breaks in.
std::optional<Arrival> Run::next_arrival() {
  if (!scheduler_.run_stop()) {
    if (const auto overrun = boundary_.budget().overrun())
      return make_stop_arrival(Status::BudgetExhausted, *overrun);
  }
  const bool is_busy = scheduler_.has_ready_task();
  while (std::optional<Arrival> arrival = boundary_.take_arrival(is_busy)) {
    if (is_wanted(*arrival)) return arrival;
  }
  return is_busy ? std::nullopt : inbox_.take_answer();
}

bool Run::is_deadlocked() const {
  return !scheduler_.is_finished() && !scheduler_.has_ready_task() && !boundary_.expects_anything();
}

// Only a person can cut a stopping run's cleanup short.
bool Run::is_wanted(const Arrival& arrival) const {
  return arrival.kind != EntryKind::Stopped || !scheduler_.run_stop() ||
         member_text(arrival.payload, "status") == name_of(Status::Cancelled);
}

void Run::deliver(const Arrival& arrival) {
  turns_taken_ = 0;
  if (arrival.kind == EntryKind::Stopped) {
    const Status status =
        journal::parse_status(member_text(arrival.payload, "status")).value_or(Status::Cancelled);
    scheduler_.stop({.status = status, .reason = std::string{member_text(arrival.payload, "message")}});
  } else if (arrival.kind != EntryKind::Paused) {
    boundary_.deliver(arrival);
  }
}

bool Run::run_slice(std::int64_t most_turns) {
  const io::Duration before = world_.loop.steady_time();
  const std::int64_t taken = scheduler_.run(std::min(slice_turns_, most_turns));
  turns_taken_ += taken;

  const io::Duration after = world_.loop.steady_time();
  if (after - before > time_slice) {
    slice_turns_ = std::max<std::int64_t>(slice_turns_ / 8, 1);
  } else if (taken >= slice_turns_ && after - before < time_slice / 8) {
    slice_turns_ = std::min(slice_turns_ * 2, longest_slice_turns);
  }
  return after - last_yield_ > time_slice;
}

std::uint64_t Run::break_in_turn() const {
  return scheduler_.has_ready_task() ? static_cast<std::uint64_t>(turns_taken_) + 1 : 0;
}

vm::Routine<> Run::commit_and_start() {
  co_await commit(boundary_.has_unstarted_promise());
  boundary_.start_reads();
  // A stop that came during the sync is delivered first, so that it can call the writes off.
  if (!is_parking_ && !boundary_.has_urgent_arrival()) boundary_.start_writes();
}

vm::Routine<> Run::commit(bool sync) {
  // A line that replay will hide must have been shown.
  world_.console.flush();
  if (!recorder_.is_durable()) co_return;
  if (is_summary_due()) {
    set_summary(make_report(Status::Running));
    sync |= summarised_->lacks_item;
  }
  if (!recorder_.has_work() && !sync) co_return;

  const std::size_t entry_count = recorder_.entry_count();
  std::optional<std::optional<std::string>> failure;
  recorder_.commit(sync, [&](std::optional<std::string> reason) {
    failure = std::move(reason);
    wake();
  });
  while (!failure) co_await next_wakening();
  if (*failure) throw Fault{"the journal cannot be written: " + **failure};
  trace_.note_committed(entry_count);
}

vm::Routine<Status> Run::wind_down() {
  boundary_.wind_down();
  while (true) {
    boundary_.hold_arrivals();
    co_await commit(false);
    if (boundary_.has_outcome_arrival()) continue;
    if (!boundary_.has_write_in_flight()) co_return Status::Interrupted;
    co_await next_wakening();
  }
}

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

void Run::set_summary(const Report& report) {
  recorder_.set_summary({.status = report.status,
                         .detail = encode_payload(to_value(report), secrets_),
                         .updated_us = world_.loop.wall_time().count(),
                         .due_us = first_deadline(report),
                         .last_message_seen = inbox_.last_seen()});
  summarised_ = {world_.loop.steady_time(), boundary_.awaited_changes(), recorder_.began_write(),
                 has_unlistable_item()};
}

Run::Wakening Run::next_wakening() {
  return {*this, false};
}

Run::Wakening Run::next_turn() {
  return {*this, true};
}

// Never at once: the caller is in the middle of something, and more may arrive in this turn of the loop.
void Run::wake() {
  if (!sleeper_) return;
  wakening_ = world_.loop.defer([sleeper = std::exchange(sleeper_, nullptr)] { sleeper.resume(); });
}

}  // namespace nexa::run
