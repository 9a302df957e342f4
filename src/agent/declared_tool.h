#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agent/mcp_tools.h"
#include "agent/tool.h"

namespace nexa::agent {

// With a schema from the parameters of a flow or function that the program wrote, and no name yet.
Tool tool_of_function(const Value& function);

// The value of an `@tool fn` or of a `tool T { }`.
class DeclaredTool final : public Handle {
 public:
  enum class Form : std::uint8_t { Decorated, Block };

  // `function` is null for a block without one. `options` is a function that gives a map.
  DeclaredTool(Form form, std::string name, Value function, Value options, std::string file)
      : form_{form},
        name_{std::move(name)},
        function_{std::move(function)},
        options_{std::move(options)},
        file_{std::move(file)} {}

  // Options may read globals, so they are worked out at first use.
  vm::Routine<ToolPointer> tool(run::Task& task);
  // Set by then, if it stands for all the tools of an MCP server.
  const std::optional<McpSource>& server() const { return server_; }

  std::string_view type_name() const override { return "tool"; }
  std::string display() const override { return "<tool " + name_ + ">"; }

 private:
  Form form_;
  std::string name_;
  Value function_;
  Value options_;
  // The declaring file of a block.
  std::string file_;
  ToolPointer tool_;
  std::optional<McpSource> server_;
};

// The tool with the description and schema that a skills file gives it. Its options stay its own.
ToolPointer describe_as_skill(Tool tool, const Value& skill);

}  // namespace nexa::agent
