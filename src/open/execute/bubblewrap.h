#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "open/execute/children.h"
#include "open/execute/executor.h"

// The `bwrap` backend. Each function fails with `executor_unavailable` if it cannot set a sandbox up.
namespace nexa::open::bubblewrap {

// Its output is JSON as Python wrote it.
Solution solve(Children& children, const ExecutorSettings& settings, std::string_view body,
               std::string_view inputs_json);

CommandResult run_in_repository(Children& children, const ExecutorSettings& settings,
                                const std::vector<RepositoryFile>& files,
                                const std::vector<std::string>& command, std::string_view input);

bool has_python(const ExecutorSettings& settings);
// As in `CPython 3.11.2`.
std::string ask_python_version(Children& children, const ExecutorSettings& settings);

}  // namespace nexa::open::bubblewrap
