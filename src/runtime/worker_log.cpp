#include "runtime/worker_log.h"

#include <algorithm>

#include "support/duration.h"
#include "support/text.h"
#include "support/unicode.h"

namespace nexa::runtime {
namespace {

using jobs::Status;

std::string explain(const run::Report& report) {
  if (report.error.is_null())
    return report.stop_reason.empty() ? fmt::format("exit({})", report.exit_code.value_or(0))
                                      : report.stop_reason;
  const Location location = run::to_location(member(report.error, "location"));
  return fmt::format("{}: {}{}", member_text(report.error, "kind"), member_text(report.error, "message"),
                     location.line == 0 ? "" : fmt::format(" (at {}:{})", location.file, location.line));
}

bool needs_person(const run::Report& report) {
  return std::ranges::any_of(report.pending, &run::PendingItem::is_answered_by_id);
}

std::string describe_wait(const std::string& run_id, const run::Report& report) {
  if (report.status == journal::Status::Interrupted) return "interrupted; the next worker goes on with it";
  if (report.status == journal::Status::OutcomeUnknown)
    return fmt::format("stopped at an unknown outcome; see `nexa show {}`", run_id);
  if (needs_person(report)) return fmt::format("waits for an approval; see `nexa show {}`", run_id);
  const auto signal = std::ranges::find(report.pending, "signal", &run::PendingItem::kind);
  return signal == report.pending.end() ? "sleeps" : fmt::format("waits for the signal `{}`", signal->name);
}

LoggedEnding note_run(const std::string& run_id, const run::Report& report, WorkerCounters& counters) {
  if (!is_finished(report.status)) {
    counters.runs_suspended += report.status == journal::Status::Interrupted ? 0 : 1;
    return {describe_wait(run_id, report), needs_person(report)};
  }
  ++counters.runs_finished;
  if (report.status == journal::Status::Completed) return {"completed"};
  return {fmt::format("{}: {}", name_of(report.status), explain(report)), true};
}

LoggedEnding note_job(const jobs::Job& job, const run::Report& report, WorkerCounters& counters) {
  switch (job.status) {
    case Status::Completed: ++counters.jobs_completed; return {"completed"};
    case Status::Cancelled: ++counters.jobs_cancelled; return {"cancelled"};
    case Status::Expired: ++counters.jobs_expired; return {"expired before it could start"};
    case Status::Failed:
      ++counters.jobs_retried;
      return {fmt::format("attempt {} failed, and the next is in {} s: {}", job.attempts,
                          in_seconds(job.backoff.before_retry(job.attempts)), explain(report)),
              true};
    case Status::Dead:
      ++counters.jobs_dead;
      return {fmt::format("dead after attempt {}: {}", job.attempts, explain(report)), true};
    case Status::Pending:
    case Status::Running:
    case Status::Suspended: break;
  }
  return note_run(job.id, report, counters);
}

}  // namespace

LoggedEnding note_ending(const std::string& run_id, const jobs::Job* job, const run::Ending& ending,
                         WorkerCounters& counters) {
  LoggedEnding noted =
      job == nullptr ? note_run(run_id, ending.report, counters) : note_job(*job, ending.report, counters);
  noted.line = fmt::format("{} {}: {}", job == nullptr ? "run" : "job " + job->name, run_id, noted.line);
  return noted;
}

std::string as_log_line(std::string_view text) {
  return escape_controls(replace_all(repair_utf8(std::string{text}), "\n", "\\n"));
}

}  // namespace nexa::runtime
