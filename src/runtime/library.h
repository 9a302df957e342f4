#pragma once

#include "vm/library.h"

namespace nexa::runtime {

// Every builtin of every layer.
void add_all_builtins(vm::Library& library);

}  // namespace nexa::runtime
