#include "jobs/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "run/payload.h"
#include "support/text.h"
#include "value/operators.h"
#include "value/portable.h"

namespace nexa::jobs {
namespace {

using run::has_flag;
using run::integer_member;

constexpr auto status_names = std::to_array<std::string_view>(
    {"pending", "running", "failed", "suspended", "completed", "dead", "cancelled", "expired"});
constexpr auto priority_names = std::to_array<std::string_view>({"critical", "high", "normal", "low"});
constexpr std::string_view queue_prefix = "job:";
constexpr double longest_backoff_seconds = 300;
// Well past that limit, and far from overflow.
constexpr double most_doublings = 64;
constexpr std::size_t longest_id = 64;

template <class Enum, std::size_t Count>
std::optional<Enum> parse_name(const std::array<std::string_view, Count>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

std::string job_key(std::string_view id) {
  return fmt::format("job/id/{}", id);
}

std::string encode(const Job& job) {
  const Backoff& backoff = job.backoff;
  return to_portable(make_map({{"name", job.name},
                               {"queue", job.queue},
                               {"priority", name_of(job.priority)},
                               {"max_retries", job.max_retries},
                               {"timeout_seconds", job.timeout_seconds},
                               {"backoff_first_seconds", backoff.first_seconds},
                               {"backoff_step_seconds", backoff.step_seconds},
                               {"backoff_factor", backoff.factor},
                               {"created_us", job.created_us},
                               {"not_before_us", job.not_before_us},
                               {"expires_us", job.expires_us},
                               {"status", name_of(job.status)},
                               {"life", job.life},
                               {"attempts", job.attempts},
                               {"has_open_attempt", job.has_open_attempt},
                               {"is_asleep", job.is_asleep},
                               {"last_error", job.last_error ? Value{*job.last_error} : Value{}},
                               {"started_us", job.started_us},
                               {"completed_us", job.completed_us},
                               {"source_digest", job.source_digest},
                               {"working_folder", job.working_folder}}));
}

Job decode(std::string_view id, std::string_view stored) {
  const Value fields = from_portable(stored);
  const auto text = [&](std::string_view key) { return std::string{member_text(fields, key)}; };
  const auto number = [&](std::string_view key) { return to_double(member(fields, key)); };
  const std::optional<Status> status = parse_status(text("status"));
  if (!status) throw journal::StoreFailure{fmt::format("the record of job {} is damaged", id)};

  Job job{
      .id = std::string{id},
      .name = text("name"),
      .queue = text("queue"),
      .priority = parse_priority(text("priority")).value_or(journal::Priority::Normal),
      .max_retries = integer_member(fields, "max_retries"),
      .timeout_seconds = number("timeout_seconds"),
      .backoff = {number("backoff_first_seconds"), number("backoff_step_seconds"), number("backoff_factor")},
      .created_us = integer_member(fields, "created_us"),
      .not_before_us = integer_member(fields, "not_before_us"),
      .expires_us = integer_member(fields, "expires_us"),
      .status = *status,
      .life = integer_member(fields, "life"),
      .attempts = integer_member(fields, "attempts"),
      .has_open_attempt = has_flag(fields, "has_open_attempt"),
      .is_asleep = has_flag(fields, "is_asleep"),
      .started_us = integer_member(fields, "started_us"),
      .completed_us = integer_member(fields, "completed_us"),
      .source_digest = text("source_digest"),
      .working_folder = text("working_folder")};
  if (!member(fields, "last_error").is_null()) job.last_error = text("last_error");
  return job;
}

}  // namespace

std::string_view name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

std::optional<Status> parse_status(std::string_view name) {
  return parse_name<Status>(status_names, name);
}

std::string all_status_names() {
  return join(status_names, ", ");
}

std::string_view name_of(journal::Priority priority) {
  return priority_names.at(static_cast<std::size_t>(priority));
}

std::optional<journal::Priority> parse_priority(std::string_view name) {
  return parse_name<journal::Priority>(priority_names, name);
}

io::Duration Backoff::before_retry(std::int64_t number) const {
  const auto earlier = static_cast<double>(std::max<std::int64_t>(number - 1, 0));
  const double seconds =
      (first_seconds + (step_seconds * earlier)) * std::pow(factor, std::min(earlier, most_doublings));
  return io::Duration{std::llround(std::min(seconds, longest_backoff_seconds) * 1e6)};
}

std::string store_queue(std::string_view queue, std::string_view name) {
  return fmt::format("{}{}:{}", queue_prefix, name, queue);
}

bool is_job(const journal::RunOrigin& origin) {
  return origin.queue.starts_with(queue_prefix);
}

std::string status_prefix(Status status) {
  return fmt::format("job/in/{}/", name_of(status));
}

std::string status_key(const Job& job) {
  return fmt::format("{}{:016x}/{}", status_prefix(job.status), job.created_us, job.id);
}

std::optional<Job> find_job(journal::Store& store, std::string_view id) {
  // An id may come from anywhere, and not every text can be a key.
  if (id.size() > longest_id || id.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return std::nullopt;
  const std::optional<journal::Record> record = store.record(job_key(id));
  if (!record) return std::nullopt;
  return decode(id, record->value);
}

Job job_of(journal::Store& store, const journal::RunOrigin& origin) {
  std::optional<Job> job = find_job(store, origin.id);
  if (!job) throw journal::StoreFailure{fmt::format("the record of job {} is missing", origin.id)};
  return std::move(*job);
}

void write_job(const Job& job, const Job* stored, journal::RecordEdits& edits) {
  if (stored != nullptr && *stored == job) return;
  edits.put.push_back({job_key(job.id), encode(job), job.id});
  if (stored != nullptr && stored->status == job.status) return;
  if (stored != nullptr) edits.erased.push_back(status_key(*stored));
  edits.put.push_back({status_key(job), "", job.id});
}

}  // namespace nexa::jobs
