#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "jobs/stay.h"
#include "run/task.h"

namespace nexa::jobs {

// A program as a store keeps it.
struct Source {
  std::shared_ptr<const std::vector<journal::StoredFile>> files;
  // Of their paths and texts.
  std::string digest;
};

// An attachment: what a run needs from the runtime above it to enqueue jobs and to work them.
// Its functions are only for the live half of an effect, and call `done` on a later turn of the loop.
struct Site {
  // Of the run's own program.
  std::function<Source()> source;
  // The names of the inputs that the program was checked with.
  std::vector<std::string> inputs;
  // Works the program's jobs, one at a time, until none is due or under way.
  std::function<io::Pending(run::Task&, const Stay::Tally&, io::Callback done)> drain;
  // Resumes that job's run until it ends or waits, if it can be resumed here.
  std::function<io::Pending(run::Task&, const std::string& job_id, io::Callback done)> resume;
};

}  // namespace nexa::jobs
