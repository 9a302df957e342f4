#pragma once

#include "vm/builtin.h"

namespace nexa::jobs {

// enqueue.cpp
vm::Builtins enqueue_builtins();
vm::Builtins job_methods();

// queue_builtins.cpp
vm::Builtins queue_builtins();

}  // namespace nexa::jobs
