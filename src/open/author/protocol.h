#pragma once

#include <functional>

#include "open/base/workshop.h"

namespace nexa::open {

// Speaks JSON-RPC, one object to a line of the console's input, until that ends. The environment may be null.
void serve_author(Workshop& workshop, const Environment* environment,
                  const std::function<void(const Value& response)>& respond);

}  // namespace nexa::open
