#pragma once

namespace nexa::cli {

// Gives the exit code.
int run_command_line(int argument_count, char** arguments);

}  // namespace nexa::cli
