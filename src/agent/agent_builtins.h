#pragma once

#include "vm/library.h"

namespace nexa::agent {

// Adds agents, tools, judgments and orchestration. Tools such as `std.fs` are looked up in `library` when an
// agent is first called, so the other layers may add theirs before or after.
void add_agent_builtins(vm::Library& library);

}  // namespace nexa::agent
