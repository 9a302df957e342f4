#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "value/objects.h"

namespace nexa::agent {

// An agent's `context { }` block. As it starts, it is how an agent without one behaves.
struct ContextRule {
  bool is_declared = false;
  bool is_fresh = false;
  bool discards = false;
  // Each of these four is empty if it was not given.
  std::string source_slot;
  std::string sink_slot;
  std::string input_schema;
  std::string output_schema;
  bool inherits_messages = false;
  bool inherits_artifacts = false;
  bool inherits_tool_results = false;
  std::optional<std::int64_t> max_history_turns;
};

// `block` is null or a map. Raises a ValueError that names the agent.
ContextRule read_context_rule(std::string_view agent, const Value& block);

}  // namespace nexa::agent
