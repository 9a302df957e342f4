#pragma once

#include <string>

#include "open/patch/snapshot.h"

namespace nexa::open {

// As git writes it, so that `git apply` takes it. Empty if nothing changes.
std::string unified_diff(const SelectedFile& before, const Content& after);

}  // namespace nexa::open
