#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "providers/provider.h"
#include "run/tool_call.h"
#include "vm/function.h"

namespace nexa::agent {

// Something that a model may call, wherever it comes from.
struct Tool {
  providers::ToolDefinition definition;
  // Set if it cannot be given to a model: why.
  std::string obstacle;
  // In order, for arguments that come by position.
  std::vector<std::string> parameter_names;
  // Null unless the program wrote the body.
  const vm::FunctionInfo* signature = nullptr;
  // `true`, `false` or a function of the call's arguments.
  Value approval = false;
  bool needs_sandbox = false;
  run::ToolRecovery recovery;
  // Empty if it has no implementation.
  std::function<vm::Routine<Value>(run::Task&, const run::ToolCall&)> body;

  const std::string& name() const { return definition.name; }
};

using ToolPointer = std::shared_ptr<const Tool>;

// JSON arguments that fit the tool's schema, as its body takes them.
Value adapt_arguments(const Tool& tool, const Value& arguments);

// Whether a call may go ahead: checks the sandbox, and waits for an approval if it needs one.
struct Permission {
  bool was_asked = false;
  // Empty unless it was denied.
  std::string denial;
};
// An operator may change the call's arguments.
vm::Routine<Permission> seek_permission(run::Task& task, const Tool& tool, run::ToolCall& call);

struct ToolOutcome {
  vm::Completion completion;
  bool has_written = false;
};
// Runs the body of a call that has its permission.
vm::Routine<ToolOutcome> run_tool(run::Task& task, const Tool& tool, const run::ToolCall& call);

// The program's own call. `named` is null or a map.
vm::Routine<Value> call_from_program(run::Task& task, const Tool& tool, const Value& positional,
                                     const Value& named);

}  // namespace nexa::agent
