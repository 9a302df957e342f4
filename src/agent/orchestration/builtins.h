#pragma once

#include "vm/builtin.h"

// What compiled code calls to orchestrate agents. All of it is made of tasks and agent calls, so it is as
// durable as they are, and writes nothing to the journal itself.
namespace nexa::agent {

vm::Builtins actor_builtins();
vm::Builtins actor_methods();
vm::Builtins flow_builtins();
vm::Builtins fork_builtins();
vm::Builtins hook_builtins();
// `>>`, the fan-outs, the merges, `join` and routing.
vm::Builtins pipeline_builtins();
vm::Builtins window_builtins();

// Of one fan-out, `join` or `fork`.
inline constexpr std::size_t most_branches_at_once = 8;

}  // namespace nexa::agent
