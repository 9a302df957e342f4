#pragma once

#include "io/sandbox.h"
#include "open/execute/executor.h"

namespace nexa::open {

// `nobody`, inside the sandbox and, if we are root, outside it too.
inline constexpr unsigned sandbox_user = 65534;

// What a candidate sees: the system's programs, the interpreter, an empty /tmp, and none of the private
// paths.
io::Sandbox lay_out_sandbox(const ExecutorSettings& settings);

}  // namespace nexa::open
