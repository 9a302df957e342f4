#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "agent/tool.h"

// The standard library as tools. A builtin's tool name is the last part of its first alias, or of its name.
// While a model's call runs one, `task.inherited()` has "model_call": true, for the library's guards.
namespace nexa::agent {

Tool tool_of_builtin(run::Task& task, const Declaration& declaration);

// The builtin that has this tool name, or had it in older programs.
std::optional<Tool> builtin_tool_named(run::Task& task, std::string_view name);

// Knows JSON Schema's type names and the language's own.
Value schema_of_type_name(std::string_view name);

}  // namespace nexa::agent
