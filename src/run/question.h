#pragma once

#include <functional>
#include <optional>
#include <string>

#include "run/task.h"
#include "run/waits.h"

namespace nexa::run {

// Asks at the terminal whether to approve, one question at a time. `done` gets nothing if the person leaves
// the decision for later. The run's clock stands still meanwhile.
[[nodiscard]] io::Pending ask_at_terminal(Task& task, const Approval& approval,
                                          std::function<void(std::optional<Decision>)> done);

}  // namespace nexa::run
