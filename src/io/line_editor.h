#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/event_loop.h"

namespace nexa::io {

struct LineToEdit {
  // Both are a terminal.
  int input = 0;
  int output = 2;
  // One line.
  std::string prompt;
  // What the up arrow brings back, oldest first.
  std::vector<std::string> history;
};

// Whether libedit is there. The first call loads it.
bool can_edit_lines();

// Gives the line, or nothing for Ctrl-D. Once the activity is destroyed, the terminal is as it was.
[[nodiscard]] Pending edit_line(EventLoop& loop, LineToEdit line,
                                std::function<void(std::optional<std::string>)> done);

}  // namespace nexa::io
