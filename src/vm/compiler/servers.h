#pragma once

#include "vm/compiler/unit.h"

namespace nexa::vm {

// Compiles the code in `server` declarations. Gives the table of vm/servers.h, or null for none.
Value compile_servers(Unit& unit);

}  // namespace nexa::vm
