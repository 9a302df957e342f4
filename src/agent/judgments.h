#pragma once

#include <string_view>

#include "run/task.h"
#include "vm/builtin.h"

namespace nexa::agent {

// Has the weak model choose one of `labels`, a list. The label `_` means that none of the others fits.
// `question` may be empty. Raises a JudgeError.
vm::Routine<Value> judge_choice(run::Task& task, std::string_view question, Value labels, Value subject);

// The judgments that compiled code calls, and the `reason` functions.
vm::Builtins judgment_builtins();

}  // namespace nexa::agent
