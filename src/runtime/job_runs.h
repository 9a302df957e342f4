#pragma once

#include <string>
#include <vector>

#include "runtime/program.h"

namespace nexa::runtime {

// The store's queues for the jobs that the program can perform.
std::vector<std::string> job_queues(const Program& program);

}  // namespace nexa::runtime
