#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/orchestration/context_rule.h"
#include "agent/output.h"
#include "agent/tool_set.h"
#include "run/task.h"

namespace nexa::agent {

// What one agent call may spend.
struct Limits {
  io::Duration timeout = std::chrono::seconds{600};
  // For each request. One less is the number of corrections in the whole call.
  std::int64_t attempts = 3;
  std::int64_t model_calls = 20;
  std::int64_t tool_calls = 10;
};

enum class ToolStrategy : std::uint8_t { Auto, Required, None };

// An agent with its properties worked out. All its calls share one, and none changes it.
struct Definition {
  std::string name;
  // The file that declares it.
  std::string file;
  std::string role;
  // With the role.
  std::string prompt;
  // Null if it would be empty.
  providers::MessagePointer system;
  // Names or tiers: the first, and then its fallbacks.
  std::vector<std::string> models{"strong"};
  // Empty to go by each model's name.
  std::string api;
  std::optional<std::int64_t> max_tokens;
  std::optional<double> temperature;
  Limits limits;
  std::optional<std::int64_t> max_history_turns;
  bool streams = false;
  bool caches = false;
  bool has_persistent_memory = false;
  std::string experience_path;
  ContextRule context;
  // Not for the agents that the program never declared, such as a judge.
  bool fires_hooks = true;

  OutputRule output;
  ToolStrategy tool_strategy = ToolStrategy::Auto;
  // Null if it has none.
  std::shared_ptr<const ToolSet> tools;
  // Null, or functions that raise the violation themselves.
  Value precondition;
  Value postcondition;
};

using DefinitionPointer = std::shared_ptr<const Definition>;

// The prompt, followed by what the output rule demands. Null if both are empty.
providers::MessagePointer system_message(std::string_view prompt, const OutputRule& output);

class Agent final : public Handle {
 public:
  // As the compiler hands it over.
  struct Source {
    std::string name;
    std::string file;
    // A function that gives a map.
    Value properties;
    // What `clone` has replaced.
    Value overrides = make_map();
    Value uses;
    Value protocol;
    Value precondition;
    Value postcondition;
  };

  Agent(run::Task& task, Source source);

  // Raises a TypeError, saying that `place` needs an agent, for anything else.
  static Agent& of(const Value& value, std::string_view place);

  const Source& source() const { return source_; }
  // Its own in the run, and the same on replay. Names are not: clones may share one.
  std::int64_t serial() const { return serial_; }
  // Properties may read globals, so they are worked out at the first call.
  vm::Routine<DefinitionPointer> definition(run::Task& task);

  std::string_view type_name() const override { return "agent"; }
  std::string display() const override { return "<agent " + source_.name + ">"; }
  std::optional<Value> field(std::string_view name) const override;

 private:
  Source source_;
  std::int64_t serial_;
  DefinitionPointer definition_;
};

}  // namespace nexa::agent
