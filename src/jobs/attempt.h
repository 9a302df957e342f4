#pragma once

#include "run/task.h"

namespace nexa::jobs {

// The entry of a job's run, which has a CurrentJob. It waits for the job's time, runs the top-level
// statements and `perform` under the timeout, and after the last failure calls `on_failure`.
vm::Routine<Value> attempt_job(run::Task& root, Value arguments);

}  // namespace nexa::jobs
