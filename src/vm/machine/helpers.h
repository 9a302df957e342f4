#pragma once

#include <string_view>

#include "vm/builtin.h"

namespace nexa::vm {

// The VM's own builtins, which compiled code calls for steps too rare to deserve an instruction. They are in
// no library. helpers.cpp lists them.
const Builtin& helper(std::string_view name);

}  // namespace nexa::vm
