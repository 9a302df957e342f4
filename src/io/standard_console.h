#pragma once

#include <memory>

#include "io/console.h"
#include "io/event_loop.h"

namespace nexa::io {

struct ConsoleDescriptors {
  int input = 0;
  int output = 1;
  int error = 2;
};

// Output is held back until 64 KiB have gathered, a line ends at a terminal, input is awaited or the console
// is destroyed. Input lines lose a leading byte order mark and a CR before their LF; their bytes are not
// checked. A line of over 64 MiB, or a failed read, is reported as an error and ends the input.
std::unique_ptr<Console> make_standard_console(EventLoop& loop, ConsoleDescriptors descriptors = {});

}  // namespace nexa::io
