#pragma once

#include <cstddef>
#include <string_view>

#include "run/effect.h"

// What the namespaces that reach files, servers and commands have in common.
namespace nexa::stdlib {

// Of an HTTP body, and of a command's output.
inline constexpr std::size_t max_reply_bytes = std::size_t{10} << 20;

// Whether a model chose this call and its arguments, so that the stricter guards hold.
bool is_model_call(run::Task& task);

// Raises a PermissionError for a model's call, unless the operator has allowed it. `action` is what it wants
// to do, such as "run commands".
void require_dangerous_tools(run::Task& task, std::string_view action);

// Raises a ValueError unless the value is a number of seconds above 0.
io::Duration to_timeout(const Value& seconds);

// A tool with `effect: "read"` makes reads of the writes in it, and a read has no unknown outcome.
inline bool is_write(const run::Attempt& attempt) {
  return attempt.effect_class != EffectClass::Read;
}

}  // namespace nexa::stdlib
