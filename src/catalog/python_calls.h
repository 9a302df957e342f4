#pragma once

#include <string_view>

namespace nexa {

// Whether calling a Python function such as `hex` or `os.listdir` counts as a read. `has_objects` says that
// Python objects are among its arguments.
bool python_call_only_reads(std::string_view name, bool has_objects);

}  // namespace nexa
