#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "run/task.h"

namespace nexa::agent {

enum class HookEvent : std::uint8_t { BeforeStep, AfterStep, BeforeTool, AfterTool, OnError };

struct Hook {
  HookEvent event;
  // Empty unless the event concerns a tool.
  std::string tool;
  Value function;
};

// What one call of a flow has set up. Its branches, actors and other tasks share it; the flows that it calls
// have their own.
struct Flow {
  static Flow& of(run::Task& task);
  // Null if the flow has set nothing up and started no task, as most never do.
  static Flow* find(run::Task& task);

  // To follow each user message.
  std::string reflections;
  std::vector<Hook> hooks;
  // Sessions, by the name after `shared:`.
  Value slots = make_map();
  // Null, or the token of the limit that `context_policy` set.
  Value policy;
  // All that are unfinished or not yet awaited, and perhaps some others.
  std::vector<Value> actors;
  // Likewise for `input || [A, B]`, oldest first.
  std::deque<std::shared_ptr<run::Task>> background;
};

}  // namespace nexa::agent
