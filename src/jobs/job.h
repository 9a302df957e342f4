#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "journal/store.h"

// A job is a run that waits in a queue, and has the same id. These records say where it stands. They change
// only in the commits of that run, and are deleted with it.
//
//   job/id/ID                  the Job, as JSON
//   job/in/STATUS/TIME/ID      empty; TIME is `created_us` in 16 hex digits
//   job/unique/DIGEST          the id of the last unique job with that name and those arguments
//   job/drained/DIGEST         how many jobs one call of `JobQueue.drain` has ended; of the caller's run
//
// The run calls `{job: NAME, arguments: {NAME: VALUE}, inputs: {NAME: null}}`.
namespace nexa::jobs {

enum class Status : std::uint8_t { Pending, Running, Failed, Suspended, Completed, Dead, Cancelled, Expired };

// In the order of a job's life.
inline constexpr std::array all_statuses{Status::Pending,   Status::Running,   Status::Failed,
                                         Status::Suspended, Status::Completed, Status::Dead,
                                         Status::Cancelled, Status::Expired};

std::string_view name_of(Status status);
std::optional<Status> parse_status(std::string_view name);
// For a message.
std::string all_status_names();
inline bool is_finished(Status status) {
  return status >= Status::Completed;
}

std::string_view name_of(journal::Priority priority);
std::optional<journal::Priority> parse_priority(std::string_view name);

// The wait before retry n is `first + step * (n - 1)`, times `factor` to the power of n - 1.
struct Backoff {
  double first_seconds = 1;
  double step_seconds = 0;
  double factor = 2;

  io::Duration before_retry(std::int64_t number) const;
  bool operator==(const Backoff&) const = default;
};

// Times are since 1970, and 0 for none.
struct Job {
  std::string id;
  std::string name;
  std::string queue;
  journal::Priority priority = journal::Priority::Normal;
  std::int64_t max_retries = 3;
  double timeout_seconds = 30;
  Backoff backoff;
  std::int64_t created_us = 0;
  // It does not start before the one, or after the other.
  std::int64_t not_before_us = 0;
  std::int64_t expires_us = 0;

  Status status = Status::Pending;
  // How often it has been brought back after it had finished.
  std::int64_t life = 0;
  // Those that have begun, in this life.
  std::int64_t attempts = 0;
  // The last of them has begun, and has not been taken back for another.
  bool has_open_attempt = false;
  // It is suspended for nothing but timers.
  bool is_asleep = false;
  std::optional<std::string> last_error;
  // Of its latest attempt.
  std::int64_t started_us = 0;
  std::int64_t completed_us = 0;
  // The source that its run has, and where it works. A run's origin says only how it was enqueued.
  std::string source_digest;
  std::string working_folder;

  // When it may start or, if that comes first, expires.
  std::int64_t turn_us() const {
    return expires_us == 0 ? not_before_us : std::min(not_before_us, expires_us);
  }
  bool has_lapsed(std::int64_t now_us) const {
    return started_us == 0 && expires_us != 0 && expires_us <= now_us;
  }
  // Its run has nothing under way, and so no cleanup to do.
  bool awaits_attempt() const { return status == Status::Failed || !has_open_attempt; }
  bool is_on_last_attempt() const { return attempts > max_retries; }
  bool operator==(const Job&) const = default;
};

// The store's queue for the jobs of that declaration.
std::string store_queue(std::string_view queue, std::string_view name);
bool is_job(const journal::RunOrigin& origin);

std::string status_prefix(Status status);
std::string status_key(const Job& job);

// As it is stored.
std::optional<Job> find_job(journal::Store& store, std::string_view id);
// For a run that is a job. Throws StoreFailure if its record is missing.
Job job_of(journal::Store& store, const journal::RunOrigin& origin);
// `stored` is null for a new job.
void write_job(const Job& job, const Job* stored, journal::RecordEdits& edits);

}  // namespace nexa::jobs
