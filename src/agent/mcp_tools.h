#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/properties.h"
#include "agent/tool.h"

// The tools of MCP servers. Only live effects reach a server, so a replay needs none.
namespace nexa::agent {

struct McpSource {
  // A URL or the path of a JSON file, as the program wrote it.
  std::string target;
  // The declaring file, which that path is relative to.
  std::string file;
  // Tools that need no approval. Those in `reads` also may be called again after a crash.
  std::vector<std::string> trusted;
  std::vector<std::string> reads;
};

// From the properties of `tool T { mcp: ... }`.
McpSource read_mcp_source(const Properties& options, std::string file);

// The server is asked once in a run. Raises a ToolError if it cannot say.
vm::Routine<std::vector<ToolPointer>> discover_tools(run::Task& task, McpSource source);

}  // namespace nexa::agent
