#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/job.h"
#include "value/objects.h"

// The jobs of a store as programs and people see them. A worker that dies can write nothing, so a job that is
// stored as running and has no owner is shown as pending.
namespace nexa::jobs {

std::optional<Job> show_job(journal::Store& store, std::string_view id);
// Newest first.
std::vector<Job> list_jobs(journal::Store& store, std::optional<Status> status, std::size_t limit);
// A map from each status to its count.
Value count_jobs(journal::Store& store);
// What `JobQueue.status` gives. Secrets in the arguments stay references.
Value describe_job(journal::Store& store, const Job& job);

// Whether a job of one of those store queues is running, or awaits a retry or the end of a sleep.
bool has_job_under_way(journal::Store& store, const std::vector<std::string>& queues);

// Of completed, cancelled and expired jobs.
std::size_t count_clearable(journal::Store& store);
// Deletes those that had finished by then, with their runs, and counts them.
std::size_t clear_jobs(journal::Store& store, std::int64_t until_us);

}  // namespace nexa::jobs
