#pragma once

#include <vector>

#include "run/task.h"

// What the functions of `std.concurrent` accept.
namespace nexa::stdlib {

// A function, flow or agent, or the name of one, as something to call. Raises a TypeError or NameError.
Value to_handler(vm::Fiber& fiber, const Value& value);

// An agent is run on the arguments.
vm::Routine<Value> call_handler(run::Task& task, Value handler, std::vector<Value> arguments = {});

// Milliseconds, or text such as "250ms", "2s", "5m" or "1h".
io::Duration to_delay(const Value& value);

}  // namespace nexa::stdlib
