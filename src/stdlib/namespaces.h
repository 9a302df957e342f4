#pragma once

#include "vm/builtin.h"

// One file defines each of these.
namespace nexa::stdlib {

vm::Builtins channel_builtins();
vm::Builtins csv_builtins();
vm::Builtins fs_builtins();
vm::Builtins hash_builtins();
vm::Builtins http_builtins();
vm::Builtins json_builtins();
vm::Builtins math_builtins();
vm::Builtins named_tool_builtins();
vm::Builtins process_builtins();
vm::Builtins shell_builtins();
vm::Builtins task_builtins();
vm::Builtins task_methods();
vm::Builtins template_builtins();
vm::Builtins text_builtins();
vm::Builtins time_builtins();
vm::Builtins ui_builtins();
vm::Builtins waiting_builtins();

}  // namespace nexa::stdlib
