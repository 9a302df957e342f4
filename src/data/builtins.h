#pragma once

#include "vm/builtin.h"

// One file defines each of these.
namespace nexa::data {

vm::Builtins agent_memory_builtins();
vm::Builtins db_builtins();
vm::Builtins handle_builtins();
vm::Builtins handle_methods();
vm::Builtins kv_builtins();

}  // namespace nexa::data
