#pragma once

#include <memory>
#include <string>

#include "jobs/stay.h"
#include "runtime/runtime.h"

// Jobs that one run has worked for it in its own process, as jobs::Site describes. If the activity is
// abandoned, the job at hand is parked, and the run waits for that before it lets go of the process.
namespace nexa::runtime {

[[nodiscard]] io::Pending drain_jobs(Runtime& runtime, const std::shared_ptr<const Program>& program,
                                     run::Task& task, const jobs::Stay::Tally& tally, io::Callback done);
[[nodiscard]] io::Pending resume_job_for(Runtime& runtime, const std::shared_ptr<const Program>& program,
                                         run::Task& task, const std::string& job_id, io::Callback done);

}  // namespace nexa::runtime
