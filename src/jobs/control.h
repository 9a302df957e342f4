#pragma once

#include <functional>
#include <optional>
#include <string>

#include "jobs/job.h"
#include "run/inbox.h"

// What can be done to a job from outside its run. Each order is for one life of the job, so giving it again
// changes nothing. Each call may throw StoreFailure, and may call `done` before it returns.
namespace nexa::jobs {

struct Order {
  journal::Store& store;
  io::Loop& loop;
  std::string job_id;
  std::int64_t life = 0;
  run::Signature signature;
};

struct Ruling {
  // False if the job's status did not allow it.
  bool is_granted = false;
  // The job was in the middle of an attempt and has no owner. It is cancelled once somebody resumes its run.
  bool needs_resume = false;
  // If set, the store failed, and the order may have been carried out or not.
  std::optional<std::string> failure;
};
using Ruled = std::function<void(Ruling)>;

// For a job that is unfinished.
[[nodiscard]] io::Pending cancel_job(const Order& order, const run::Secrets& secrets, Ruled done);
// For one that is dead.
[[nodiscard]] io::Pending retry_job(const Order& order, Ruled done);

}  // namespace nexa::jobs
