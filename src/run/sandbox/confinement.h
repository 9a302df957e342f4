#pragma once

#include <string_view>

#include "io/process.h"
#include "run/task.h"

// `sandbox: true`. A task is confined while it is in the body of such a tool, and a task that it starts there
// stays so for life. Every builtin that reaches outside must ask `is_confined`.
namespace nexa::run {

bool is_confined(Task& task);

// Confines the task, or frees it, for as long as this lasts.
class Confinement {
 public:
  Confinement(Task& task, bool is_on);
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

 private:
  Task& task_;
  bool was_on_;
};

// Raises a PermissionError if the task is confined. `action` is as in "use the network".
void refuse_if_confined(Task& task, std::string_view action);

// An effect that tries the sandbox out. Raises a ToolError, naming the tool, if it does not work.
vm::Routine<> require_sandbox(Task& task, std::string_view tool_name);

// Runs the command in the sandbox, with none of its environment. Raises a ToolError if there can be none.
// Destroying the process sets aside any `.nxs` file that it made. Only for the live half of an effect.
io::SpawnResult spawn_confined(Task& task, io::Processes& processes, io::ProcessRequest request);

}  // namespace nexa::run
