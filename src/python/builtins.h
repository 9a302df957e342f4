#pragma once

#include "vm/builtin.h"

namespace nexa::python {

// The `$python` intrinsics of vm/intrinsics.h.
vm::Builtins python_builtins();

}  // namespace nexa::python
