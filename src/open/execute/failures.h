#pragma once

#include <fmt/core.h>

#include "open/execute/executor.h"

// The failures that every executor words alike.
namespace nexa::open {

inline CandidateFailure out_of_time(const ExecutionLimits& limits) {
  return {"execution_timeout", fmt::format("it did not end within {} s", limits.seconds)};
}

inline CandidateFailure too_much_output(const ExecutionLimits& limits) {
  return {"output_limit", fmt::format("it wrote more than {} bytes", limits.output_bytes)};
}

}  // namespace nexa::open
