#pragma once

#include <string>
#include <vector>

#include "open/environment/environment.h"
#include "open/source/program.h"

namespace nexa::open {

// Why the capsule's candidate may not even be tried for that goal. Empty if it may.
std::vector<std::string> find_misfits(const Value& capsule, const Goal& goal, const Environment& environment);

}  // namespace nexa::open
