#include "jobs/queue.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "value/portable.h"

namespace nexa::jobs {
namespace {

using journal::Store;

constexpr std::size_t page_size = 500;
constexpr std::array clearable{Status::Completed, Status::Cancelled, Status::Expired};

// Gives the jobs that are stored with that status to `visit`, newest first, for as long as it wants more.
void scan(Store& store, Status status, const std::function<bool(Job)>& visit) {
  journal::RecordRange range{.prefix = status_prefix(status), .is_reversed = true, .limit = page_size};
  while (true) {
    const std::vector<journal::Record> page = store.records(range);
    for (const journal::Record& record : page) {
      std::optional<Job> job = find_job(store, record.key.substr(record.key.rfind('/') + 1));
      if (job && job->status == status && !visit(std::move(*job))) return;
    }
    if (page.size() < page_size) return;
    range.after = page.back().key;
  }
}

Job as_shown(Store& store, Job job) {
  if (job.status != Status::Running || store.is_owned(job.id)) return job;
  // Its owner may have finished it since it was read.
  if (std::optional<Job> latest = find_job(store, job.id)) job = std::move(*latest);
  if (job.status == Status::Running) job.status = Status::Pending;
  return job;
}

Value as_seconds(std::int64_t time_us) {
  return time_us == 0 ? Value{} : Value{static_cast<double>(time_us) / 1e6};
}

}  // namespace

std::optional<Job> show_job(Store& store, std::string_view id) {
  std::optional<Job> job = find_job(store, id);
  if (!job) return std::nullopt;
  return as_shown(store, std::move(*job));
}

std::vector<Job> list_jobs(Store& store, std::optional<Status> status, std::size_t limit) {
  std::vector<Job> jobs;
  for (const Status stored : all_statuses) {
    const bool may_have_some =
        status.value_or(stored) == stored || (status == Status::Pending && stored == Status::Running);
    if (!may_have_some) continue;
    std::size_t found = 0;
    scan(store, stored, [&](Job job) {
      job = as_shown(store, std::move(job));
      if (status.value_or(job.status) != job.status) return true;
      jobs.push_back(std::move(job));
      return ++found < limit;
    });
  }
  std::ranges::sort(jobs, std::greater{}, [](const Job& job) { return std::tie(job.created_us, job.id); });
  // One that moved on meanwhile was met twice.
  jobs.erase(std::ranges::unique(jobs, {}, &Job::id).begin(), jobs.end());
  jobs.resize(std::min(jobs.size(), limit));
  return jobs;
}

Value count_jobs(Store& store) {
  std::array<std::size_t, all_statuses.size()> counts{};
  const auto count_of = [&](Status status) -> std::size_t& {
    return counts.at(static_cast<std::size_t>(status));
  };
  for (const Status status : all_statuses) {
    if (status != Status::Running) {
      count_of(status) = store.count_records(status_prefix(status));
      continue;
    }
    scan(store, status, [&](Job job) {
      const Status shown = as_shown(store, std::move(job)).status;
      if (shown <= Status::Running) ++count_of(shown);
      return true;
    });
  }
  Value named = make_map();
  for (const Status status : all_statuses) named.own_map().set(name_of(status), count_of(status));
  return named;
}

Value describe_job(Store& store, const Job& job) {
  const std::optional<journal::RunRecord> run = store.find(job.id);
  const Value call = run ? member(from_portable(run->origin.invocation), "call") : Value{};
  return make_map({{"job_id", job.id},
                   {"spec_name", job.name},
                   {"queue", job.queue},
                   {"args", member(call, "arguments")},
                   {"status", name_of(job.status)},
                   {"priority", name_of(job.priority)},
                   {"attempt_count", job.attempts},
                   {"max_retries", job.max_retries},
                   {"last_error", job.last_error ? Value{*job.last_error} : Value{}},
                   {"created_at", as_seconds(job.created_us)},
                   {"started_at", as_seconds(job.started_us)},
                   {"completed_at", as_seconds(job.completed_us)}});
}

bool has_job_under_way(Store& store, const std::vector<std::string>& queues) {
  bool is_found = false;
  for (const Status status : {Status::Running, Status::Failed, Status::Suspended}) {
    scan(store, status, [&](const Job& job) {
      is_found |= (status != Status::Suspended || job.is_asleep) &&
                  std::ranges::count(queues, store_queue(job.queue, job.name)) != 0;
      return !is_found;
    });
  }
  return is_found;
}

std::size_t count_clearable(Store& store) {
  std::size_t count = 0;
  for (const Status status : clearable) count += store.count_records(status_prefix(status));
  return count;
}

std::size_t clear_jobs(Store& store, std::int64_t until_us) {
  std::vector<std::string> ids;
  for (const Status status : clearable) {
    scan(store, status, [&](Job job) {
      if (job.completed_us <= until_us) ids.push_back(std::move(job.id));
      return true;
    });
  }
  return ids.empty() ? 0 : store.erase(ids);
}

}  // namespace nexa::jobs
