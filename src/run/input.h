#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "run/history.h"
#include "run/secrets.h"

namespace nexa::run {

// What the console's input is to a run. An attachment.
enum class InputSource : std::uint8_t {
  // It goes on where the run left off: the run is new, or a person is typing.
  Continuing,
  // It starts again from the beginning, so the lines that the run has read are compared and skipped.
  Repeated,
  // It is not what the run was reading. Asking for a line leaves the run interrupted.
  Unrelated,
};

// The lines that the run has read, in order.
std::vector<std::string> recorded_input(const History& history, Secrets& secrets);

}  // namespace nexa::run
