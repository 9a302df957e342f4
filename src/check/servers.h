#pragma once

#include "check/context.h"

namespace nexa::check {

// Methods, paths and CORS settings of each `server`, and that there is one `auth` at most.
void check_servers(Context& context);

}  // namespace nexa::check
