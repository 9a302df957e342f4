#pragma once

#include "vm/fiber.h"

namespace nexa::stdlib {

// A read, under the rules for a model's. Gives `{"path", "text"}`, with LF for each kind of line ending.
vm::Routine<Value> read_template_file(vm::Fiber& fiber, const Value& name);

}  // namespace nexa::stdlib
