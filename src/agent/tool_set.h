#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/tool.h"
#include "value/schema.h"

namespace nexa::agent {

// An agent's tools, ready to be offered and to check calls against.
class ToolSet {
 public:
  struct Accepted {
    const Tool* tool = nullptr;
    Value arguments;
  };

  // Raises a ToolError for a repeated name, or a tool that cannot be offered.
  ToolSet(std::string_view agent, std::vector<ToolPointer> tools);

  const providers::ToolList& offer() const { return offer_; }
  // The tool with its arguments; or what is wrong with the call, in words for the model.
  std::variant<Accepted, std::string> check(const providers::ToolCall& call) const;

 private:
  // All three in the same order.
  std::vector<ToolPointer> tools_;
  std::vector<Schema> schemas_;
  providers::ToolList offer_;
};

// The tools that an agent's `uses` list gives, or null if there are none. Finding them may take effects.
vm::Routine<std::shared_ptr<const ToolSet>> find_tools(run::Task& task, std::string_view agent,
                                                       const Value& uses);

}  // namespace nexa::agent
