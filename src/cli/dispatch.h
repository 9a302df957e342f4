#pragma once

#include "cli/command.h"

namespace nexa::cli {

// Runs the command, and turns whatever it refuses or fails with into a message.
int dispatch(const Action& action, const CommonOptions& options);

}  // namespace nexa::cli
