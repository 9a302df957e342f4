#pragma once

#include <string>

#include "agent/tool.h"

namespace nexa::agent {

// The tool of `tool NAME { python: ... }`, given that property. Reading its signature is an effect.
vm::Routine<Tool> tool_of_python(run::Task& task, std::string name, Value python);

}  // namespace nexa::agent
