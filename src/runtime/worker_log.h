#pragma once

#include <string>

#include "jobs/job.h"
#include "run/run.h"
#include "runtime/worker.h"

// What a worker makes of a run that it has let go of.
namespace nexa::runtime {

struct LoggedEnding {
  // Such as `job Mail 3f2a: completed`.
  std::string line;
  // Somebody may have to look at it.
  bool is_trouble = false;
};

// `job` is null for a run that is none. The ending has no fault.
LoggedEnding note_ending(const std::string& run_id, const jobs::Job* job, const run::Ending& ending,
                         WorkerCounters& counters);

// The text on one line, with nothing in it that could steer a terminal.
std::string as_log_line(std::string_view text);

}  // namespace nexa::runtime
