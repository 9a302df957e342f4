#pragma once

#include "check/program.h"

namespace nexa::check {

// Whether the block runs its `fn` under options that a direct call must not get around. Their shared name
// then means the tool, as it does for a `@tool fn`.
bool guards_function(const ToolInfo& tool);

}  // namespace nexa::check
