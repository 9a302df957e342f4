#pragma once

#include <cstdint>
#include <string>

#include "agent/tool.h"

namespace nexa::agent {

// The value of an `@tool fn` or of a `tool T { }`.
class DeclaredTool final : public Handle {
 public:
  enum class Form : std::uint8_t { Decorated, Block };

  // `function` is null for a block without one. `options` is a function that gives a map.
  DeclaredTool(Form form, std::string name, Value function, Value options)
      : form_{form}, name_{std::move(name)}, function_{std::move(function)}, options_{std::move(options)} {}

  // Options may read globals, so they are worked out at first use.
  vm::Routine<ToolPointer> tool(run::Task& task);

  std::string_view type_name() const override { return "tool"; }
  std::string display() const override { return "<tool " + name_ + ">"; }

 private:
  Form form_;
  std::string name_;
  Value function_;
  Value options_;
  ToolPointer tool_;
};

}  // namespace nexa::agent
