#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "check/program.h"

namespace nexa {

// Each may also be spelt as a function, as in `Mail_enqueue`.
inline constexpr auto job_methods = std::to_array<std::string_view>({"enqueue", "enqueue_in", "enqueue_at"});

struct JobCall {
  // Into CheckedProgram::jobs.
  std::uint32_t job = 0;
  std::string_view method;
};

// If the callee is `JOB.METHOD` or `JOB_METHOD`.
std::optional<JobCall> job_call(const CheckedProgram& program, const ast::Expr& callee);

}  // namespace nexa
