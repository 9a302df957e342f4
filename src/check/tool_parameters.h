#pragma once

#include <cstdint>

#include "check/context.h"

namespace nexa::check {

// Reports each parameter of one of that agent's tools that no model could give.
void check_tool_parameters(Context& context, std::uint32_t agent, const ast::Function& tool);

}  // namespace nexa::check
