#pragma once

#include <string>

#include "run/task.h"

namespace nexa::python {

// Runs Python statements as one effect. The arguments and the result are those of `$python` in
// vm/intrinsics.h.
vm::Routine<Value> run_block(run::Task& task, std::string code, Value variables, Value declarations);

}  // namespace nexa::python
