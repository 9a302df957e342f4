#pragma once

#include <cstddef>
#include <string_view>

#include "agent/progress.h"
#include "run/task.h"

// `with_context` and `context_policy`: bounds on the size of each request. They belong to a task, so they
// hold in the flows that it calls and in the tasks that it starts.
namespace nexa::agent {

// Which messages of a history a request holds.
struct Window {
  std::size_t first_sent = 0;
  // Nothing from here on is ever left out.
  std::size_t turn_start = 0;
};

// Leaves out the oldest turns until the next request is within the task's bounds. Raises a ValueError if it
// cannot be.
void fit_window(run::Task& task, std::string_view agent, const Progress& progress, Window& window);

void lift_limit(run::Task& task, const Value& token);

}  // namespace nexa::agent
