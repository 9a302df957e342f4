#pragma once

#include <cstdint>
#include <memory>

#include "data/session.h"
#include "vm/builtin.h"

namespace nexa::data {

enum class HandleKind : std::uint8_t { Db, Kv };

// `connect` and `open`.
vm::Routine<Value> open_handle(run::Task& task, HandleKind kind, Value url);

// Of a handle, or of the declared one that a string names. Returns when it is the task's turn to use it.
vm::Routine<std::shared_ptr<Session>> session_of(run::Task& task, HandleKind kind, Value handle);

vm::Routine<Value> close_handle(vm::Fiber& fiber, vm::Arguments arguments);

// The list or map itself, what its JSON text says, or an empty one for null. `name` is the parameter's.
Value to_container(const Value& argument, Tag tag, std::string_view name);

// In seconds since 1970. If a replay may run the call again, it must see the same.
double current_time(run::Task& task, bool is_recorded);

}  // namespace nexa::data
