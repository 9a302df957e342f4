#pragma once

#include <string_view>

#include "agent/orchestration/flow.h"

namespace nexa::agent {

// Cheap, so that a call without hooks starts no routine for them.
bool has_hooks(run::Task& task);

// Calls the flow's hooks for that event, in the order of their registration. What one raises is raised.
vm::Routine<> fire_hooks(run::Task& task, HookEvent event, std::string_view tool = {});

// Ends as `call` does, after telling the `on_error` hooks of its error.
vm::Routine<Value> with_error_hooks(run::Task& task, vm::Routine<Value> call);

}  // namespace nexa::agent
